package io.rabbitoutbox.example.demo;

/** Ends the demo with a message that needs no stack trace. */
final class DemoFailure extends RuntimeException {
    private static final long serialVersionUID = 1;

    DemoFailure(String message) {
        super(message);
    }

    DemoFailure(String message, Throwable cause) {
        super(message + ": " + cause, cause);
    }
}

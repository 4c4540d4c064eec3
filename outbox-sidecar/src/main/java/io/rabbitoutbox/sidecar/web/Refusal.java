package io.rabbitoutbox.sidecar.web;

/** Ends a request with a status, and with words that the page shows. */
final class Refusal extends RuntimeException {
    private static final long serialVersionUID = 1;

    final int status;

    Refusal(int status, String text) {
        super(text, null, false, false);
        this.status = status;
    }
}

package io.rabbitoutbox.intercept;

/** Work that an interceptor runs around, or the call of an interceptor. */
public interface Step<E extends Exception> {
    void run() throws E;
}

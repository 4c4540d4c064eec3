package io.rabbitoutbox.intercept;

import io.rabbitoutbox.Interceptor;
import io.rabbitoutbox.OutboxException;
import org.jspecify.annotations.Nullable;

/** One call of an interceptor, which returns only if the interceptor has run the work once and the work has returned. */
final class InterceptorCall<E extends Exception> {
    private final Interceptor interceptor;
    private final Thread thread = Thread.currentThread();
    private boolean mayProceed = true;
    private boolean succeeded;
    private @Nullable Throwable failure;

    InterceptorCall(Interceptor interceptor) {
        this.interceptor = interceptor;
    }

    @SuppressWarnings("unchecked") // The work has thrown it.
    void run(Step<E> method) throws E {
        try {
            method.run();
        } finally {
            mayProceed = false;
        }
        if (failure instanceof Error error) {
            throw error;
        } else if (failure != null) {
            throw (E) failure;
        } else if (!succeeded) {
            // The stack does not have the interceptor any more, and the log shows only this type's text.
            throw new OutboxException(misuse("returned without proceeding"));
        }
    }

    void proceed(Step<E> work) throws E {
        if (!thread.equals(Thread.currentThread()) || !mayProceed) {
            throw new IllegalStateException(
                    misuse("may proceed only once, before it returns, and on its own thread"), failure);
        }
        mayProceed = false;
        try {
            work.run();
            succeeded = true;
        } catch (Throwable e) {
            failure = e;
            throw e;
        }
    }

    private String misuse(String what) {
        return "The interceptor " + interceptor.getClass().getName() + " " + what;
    }
}

package io.rabbitoutbox.intercept;

import io.rabbitoutbox.Interceptor;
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
            throw misuse("returned without proceeding");
        }
    }

    void proceed(Step<E> work) throws E {
        if (!thread.equals(Thread.currentThread()) || !mayProceed) {
            throw misuse("may proceed only once, before it returns, and on its own thread");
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

    private IllegalStateException misuse(String what) {
        return new IllegalStateException(
                "The interceptor " + interceptor.getClass().getName() + " " + what, failure);
    }
}

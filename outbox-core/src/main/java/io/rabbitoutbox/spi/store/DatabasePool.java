package io.rabbitoutbox.spi.store;

import java.util.Optional;
import java.util.function.Supplier;

/** The pool that a store borrows its connections from, and that the application may exhaust. */
public interface DatabasePool {
    /** Says so if the store is being kept waiting for connections. It does no I/O. */
    Optional<Throwable> failure();

    /** Runs work whose operations share one connection once any has had to wait for it. The work must not block otherwise. */
    <T> T waitingOnce(Supplier<T> work);
}

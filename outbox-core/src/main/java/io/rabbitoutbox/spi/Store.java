package io.rabbitoutbox.spi;

/** A service's outbox, inbox and parking tables. */
public interface Store {
    /** The operations that the library needs. Applications do not call this. */
    StorePorts ports();
}

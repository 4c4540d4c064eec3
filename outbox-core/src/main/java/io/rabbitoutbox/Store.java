package io.rabbitoutbox;

import io.rabbitoutbox.spi.StorePorts;

/** A service's outbox, inbox and parking tables. */
public interface Store {
    /** The operations that the library needs. Applications do not call this. */
    StorePorts ports();
}

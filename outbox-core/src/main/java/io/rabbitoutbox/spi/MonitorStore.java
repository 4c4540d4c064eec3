package io.rabbitoutbox.spi;

import io.rabbitoutbox.monitor.Backlog;
import io.rabbitoutbox.monitor.HeldKey;
import java.util.List;

/** Read-only questions for operators. */
public interface MonitorStore {
    /** The outbox's backlog, counting each kind of row up to the cap. */
    Backlog backlog(long cap);

    /** The held keys of relays and subscriptions, oldest first. */
    List<HeldKey> heldKeys(int limit);
}

package io.rabbitoutbox.spi;

import io.rabbitoutbox.monitor.Backlog;
import io.rabbitoutbox.monitor.HeldKey;
import io.rabbitoutbox.monitor.ScheduledMessage;
import io.rabbitoutbox.parking.ParkCause;
import java.util.List;
import java.util.Map;

/** Read-only questions for operators. */
public interface MonitorStore {
    /** The outbox's backlog, counting each kind of row up to the cap. */
    Backlog backlog(long cap);

    /** The held keys of relays and subscriptions, oldest first. */
    List<HeldKey> heldKeys(int limit);

    /** A count for every cause, each up to the cap. */
    Map<ParkCause, Long> parkedByCause(long cap);

    /** Messages whose time has not come, soonest first. */
    List<ScheduledMessage> scheduled(int limit);
}

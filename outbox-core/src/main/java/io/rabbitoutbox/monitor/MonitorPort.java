package io.rabbitoutbox.monitor;

import io.rabbitoutbox.parking.ParkCause;
import java.util.List;
import java.util.Map;

/** What {@link Monitor} needs from a store. Applications do not use it. */
public interface MonitorPort {
    /** The outbox's backlog, counting each kind of row up to the cap. */
    Backlog backlog(long cap);

    /** The held keys of relays and subscriptions, oldest first. */
    List<HeldKey> heldKeys(int limit);

    /** A count for every cause, each up to the cap. */
    Map<ParkCause, Long> parkedByCause(long cap);

    /** Messages whose time has not come, soonest first. */
    List<ScheduledMessage> scheduled(int limit);

    /** The relays whose heartbeat has not run out. */
    List<RelayInfo> relays();
}

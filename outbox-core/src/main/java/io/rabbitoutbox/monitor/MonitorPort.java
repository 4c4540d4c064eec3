package io.rabbitoutbox.monitor;

import io.rabbitoutbox.parking.ParkCause;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What {@link Monitor} needs from a store. Applications do not use it. */
public interface MonitorPort {
    /** The outbox's backlog, counting each kind of row up to the cap. */
    Backlog backlog(long cap);

    /** The held keys of relays and subscriptions, oldest first. */
    Page<HeldKey> heldKeys(@Nullable String position, int limit);

    /** How many keys relays and subscriptions hold, up to the cap. */
    long heldKeyCount(long cap);

    /** Where relays' retries wait to go, most messages first. */
    List<FailingDestination> failingDestinations();

    /** A count for every cause, each up to the cap. */
    Map<ParkCause, Long> parkedByCause(long cap);

    /** Messages whose time has not come, soonest first. */
    Page<ScheduledMessage> scheduled(@Nullable String position, int limit);

    /** The relays whose heartbeat has not run out. */
    List<RelayInfo> relays();
}

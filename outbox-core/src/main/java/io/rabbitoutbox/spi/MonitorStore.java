package io.rabbitoutbox.spi;

import io.rabbitoutbox.monitor.Backlog;
import io.rabbitoutbox.monitor.HeldKey;
import io.rabbitoutbox.monitor.ParkedGroup;
import io.rabbitoutbox.monitor.ScheduledMessage;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.parking.ParkedFilter;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Read-only questions for operators. */
public interface MonitorStore {
    /** The outbox's backlog, counting each kind of row up to the cap. */
    Backlog backlog(long cap);

    /** The held keys of relays and subscriptions, oldest first. */
    List<HeldKey> heldKeys(int limit);

    /** A count for every cause, each up to the cap. */
    Map<ParkCause, Long> parkedByCause(long cap);

    /** The largest groups among the matching parked messages. */
    List<ParkedGroup> parkedGroups(ParkedFilter filter, int limit);

    /** The ascending ids of matching parked messages whose error has a group's pattern. */
    List<Long> parkedLike(ParkedFilter filter, String pattern, long afterId, int limit);

    /** Messages whose time has not come, soonest first, and only those with the id if one is given. */
    List<ScheduledMessage> scheduled(@Nullable String messageId, int limit);

    /** A bounded list of the subscriptions that have left rows. */
    List<String> subscriptions();

    /** The exchanges of the oldest outbox rows. */
    List<String> destinations();

    /** A running estimate of the rows written to the outbox. */
    long written();

    /** The statements that the library needs and the database refuses. */
    List<String> refusedStatements();
}

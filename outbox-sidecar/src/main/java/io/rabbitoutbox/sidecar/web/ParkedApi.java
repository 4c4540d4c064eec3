package io.rabbitoutbox.sidecar.web;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import io.rabbitoutbox.jdbc.ParkedErrors.Range;
import io.rabbitoutbox.monitor.Page;
import io.rabbitoutbox.parking.Correction;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.parking.ParkedMessage;
import io.rabbitoutbox.parking.Parking;
import io.rabbitoutbox.parking.Replayed;
import io.rabbitoutbox.sidecar.worker.Worker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Lists parked messages by group, and replays, mends and discards them. */
final class ParkedApi {
    /** After this time a list is sent with what has been counted, and the page asks for more. */
    private static final Duration COUNTING_TIME = Duration.ofMillis(500);

    private static final int MAX_SEARCHES = 8;

    private record Search(Worker worker, String text) {}

    /** The group is null if it has no member, or none has been counted yet. */
    record Members(
            @Nullable Group group,
            boolean counting,
            @JsonUnwrapped Page<ParkedMessage> page) {}

    /** The least recently used comes first. */
    private final Map<Search, GroupCounter> counters = new LinkedHashMap<>(MAX_SEARCHES, 0.75f, true);

    GroupCounter.Count groups(Call call) {
        return counter(call).all(COUNTING_TIME);
    }

    Members group(Call call) {
        GroupKey key = GroupKey.of(call.query());
        GroupCounter counter = counter(call);
        List<Range> ranges = counter.ranges();
        GroupCounter.Count count = counter.one(key, ranges, COUNTING_TIME);
        long after = call.query().number("after", 0);
        List<ParkedMessage> rows = new ArrayList<>();
        for (Range range : ranges) {
            if (rows.size() <= Call.PAGE && range.lastId() > after && counter.mayHave(range, key)) {
                ParkedFilter members = key.filter(text(call)).upTo(range.lastId());
                rows.addAll(call.outbox()
                        .parking
                        .list(members, Math.max(after, range.firstId() - 1), Call.PAGE + 1 - rows.size()));
            }
        }
        return new Members(
                count.groups().stream().findFirst().orElse(null),
                count.counting(),
                ListApi.page(rows, ParkedMessage::id));
    }

    Done replay(Call call) {
        Parking parking = call.outbox().parking.by(call.actor());
        ParkedFilter chosen = confirmed(call);
        Replayed replayed = call.query().isTrue("force") ? parking.forceReplay(chosen) : parking.replay(chosen);
        return new Done(replayed.count(), replayed.tooOld());
    }

    Done mend(Call call) {
        Parking parking = call.outbox().parking.by(call.actor());
        Correction correction = Corrections.of(call.query());
        ParkedFilter chosen = confirmed(call);
        Replayed replayed = call.query().isTrue("force")
                ? parking.forceReplay(chosen, correction)
                : parking.replay(chosen, correction);
        return new Done(replayed.count(), replayed.tooOld());
    }

    Done discard(Call call) {
        return new Done(call.outbox().parking.by(call.actor()).discard(confirmed(call)));
    }

    /** The messages that are named by their ids, or those members of a group that the operator's confirmation counted. */
    private ParkedFilter confirmed(Call call) {
        Query query = call.query();
        if (query.has("id")) {
            return ParkedFilter.ids(query.numbers("id"));
        }
        GroupKey key = GroupKey.of(query);
        long upTo = query.number("upTo");
        // A message can draw its id before the count, and commit after it.
        GroupCounter counter = counter(call);
        List<Group> now = counter.one(key, counter.rangesUpTo(upTo), GroupCounter.UNTIL_COUNTED)
                .groups();
        call.requireAtMostConfirmed(now.stream().mapToLong(Group::count).sum());
        return key.filter(text(call)).upTo(upTo);
    }

    private synchronized GroupCounter counter(Call call) {
        GroupCounter counter = counters.computeIfAbsent(
                new Search(call.worker(), text(call)),
                search -> new GroupCounter(call.outbox().diagnostics.parkedErrors(), search.text));
        if (counters.size() > MAX_SEARCHES) {
            counters.remove(counters.keySet().iterator().next());
        }
        return counter;
    }

    private static String text(Call call) {
        return call.query().find("text").orElse("");
    }
}

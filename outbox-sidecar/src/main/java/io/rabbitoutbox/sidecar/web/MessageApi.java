package io.rabbitoutbox.sidecar.web;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.lookup.Lookup;
import io.rabbitoutbox.lookup.Trace;
import io.rabbitoutbox.lookup.TraceEvent;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.parking.ParkedMessage;
import io.rabbitoutbox.sent.SentFilter;
import io.rabbitoutbox.sent.SentMessages;
import io.rabbitoutbox.sidecar.worker.Worker;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The history of a message, and its content: parked, kept after it was sent, or as it was before a mend. */
final class MessageApi {
    /** The row is null unless the message is parked. */
    record Detail(@Nullable ParkedMessage row, MessageView content) {}

    private record Answer(List<TraceEvent> events, List<Trace.Gap> gaps) implements Trace {}

    private record Gap(String outbox, Kind kind, String text) implements Trace.Gap {}

    private MessageApi() {}

    /** Another outbox whose database is known to be away is not asked, since it would take seconds to fail. */
    static Trace trace(Call call, List<Worker> workers) {
        List<Worker> asked = workers.stream()
                .filter(worker ->
                        worker.equals(call.worker()) || worker.tables().isPresent())
                .toList();
        Trace trace = Lookup.of(
                        asked.stream().map(worker -> worker.outbox.store).toList())
                .trace(call.query().text("word"));
        List<Trace.Gap> gaps = new ArrayList<>(trace.gaps());
        workers.stream()
                .filter(worker -> !asked.contains(worker))
                .forEach(worker -> gaps.add(
                        0,
                        new Gap(
                                worker.outbox.config.name,
                                Trace.Gap.Kind.UNREACHABLE,
                                "Its database does not answer, so it was not searched.")));
        return new Answer(trace.events(), gaps);
    }

    static Detail message(Call call) {
        ParkedMessage row = call.query().has("parked")
                ? stillParked(
                        call.outbox().parking.list(ParkedFilter.ids(call.query().number("parked")), 1).stream()
                                .findFirst())
                : null;
        return new Detail(row, MessageView.of(content(call)));
    }

    static Response payload(Call call) {
        return new Response(200, "application/octet-stream", content(call).payload());
    }

    private static Message content(Call call) {
        Query query = call.query();
        if (query.has("parked")) {
            return stillParked(call.outbox().parking.message(query.number("parked")));
        }
        SentMessages sent = call.outbox().sent;
        Optional<Message> kept = query.has("original")
                ? call.outbox().parking.original(query.number("original"))
                : sent.list(SentFilter.all().withMessageId(query.text("kept")), 1).stream()
                        .findFirst()
                        .flatMap(row -> sent.message(row.id()));
        return kept.orElseThrow(() -> new Refusal(404, "That copy of the message is no longer kept."));
    }

    private static <T> T stillParked(Optional<T> found) {
        return found.orElseThrow(() -> new Refusal(404, "That message is no longer parked."));
    }
}

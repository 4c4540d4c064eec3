package io.rabbitoutbox.sidecar.web;

import com.sun.net.httpserver.HttpExchange;
import io.rabbitoutbox.logging.Printable;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.parking.ParkedMessage;
import io.rabbitoutbox.parking.Parking;
import io.rabbitoutbox.parking.Replayed;
import io.rabbitoutbox.sidecar.policy.PolicyReport;
import io.rabbitoutbox.sidecar.status.ParkedDetail;
import io.rabbitoutbox.sidecar.status.QueueCounts;
import io.rabbitoutbox.sidecar.status.TableCounts;
import io.rabbitoutbox.sidecar.worker.History;
import io.rabbitoutbox.sidecar.worker.Worker;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Answers the dashboard's requests for data, and carries out its replays and discards. */
final class Api {
    static final Response NOT_FOUND = Response.text(404, "Not found.");
    private static final Response GONE = Response.text(404, "That message is no longer parked.");
    private static final int GROUPS = 100;
    private static final int PAGE = 25;

    private static final int PREVIEW_BYTES = 64 << 10;

    private record State(
            String outbox,
            List<String> outboxes,
            boolean observeOnly,
            boolean hasBroker,
            long now,
            long countCap,
            List<String> problems,
            @Nullable TableCounts tables,
            @Nullable List<QueueCounts.Count> queues,
            @Nullable PolicyReport review,
            List<History.Sample> history) {}

    private record Page(List<ParkedMessage> messages, boolean more) {}

    private record Done(long count, long tooOld) {}

    private final List<Worker> workers;

    /** Operators share the relay's pool, and must not take all of it. */
    private final Semaphore databaseRequests = new Semaphore(2, true);

    Api(List<Worker> workers) {
        this.workers = workers;
    }

    Response answer(HttpExchange exchange) {
        Query query = new Query(exchange.getRequestURI());
        Worker worker = worker(query);
        String request =
                exchange.getRequestMethod() + " " + exchange.getRequestURI().getPath();
        if (request.equals("GET /api/state")) {
            return Response.json(state(worker));
        } else if (request.startsWith("POST") && !exchange.getRequestHeaders().containsKey("X-Requested-With")) {
            // No form can send this header, and another site's script would have to ask first.
            return Response.text(403, "A change needs the header X-Requested-With.");
        }
        databaseRequests.acquireUninterruptibly();
        try {
            return fromDatabase(request, worker, query);
        } finally {
            databaseRequests.release();
        }
    }

    private Worker worker(Query query) {
        return workers.stream()
                .filter(worker -> query.find("outbox")
                        .map(worker.outbox.config.name::equals)
                        .orElse(true))
                .findFirst()
                .orElseThrow(() ->
                        new IllegalArgumentException("There is no outbox " + Printable.quote(query.text("outbox"))));
    }

    private State state(Worker worker) {
        return new State(
                worker.outbox.config.name,
                workers.stream().map(each -> each.outbox.config.name).toList(),
                worker.outbox.config.settings.observeOnly,
                worker.outbox.rabbit.isPresent(),
                System.currentTimeMillis(),
                Worker.COUNT_CAP,
                worker.problems(),
                worker.tables().orElse(null),
                worker.queues().map(QueueCounts::queues).orElse(null),
                worker.review().orElse(null),
                worker.history.samples());
    }

    private static Response fromDatabase(String request, Worker worker, Query query) {
        Parking parking = worker.outbox.parking;
        return switch (request) {
            case "GET /api/groups" -> Response.json(parking.groups(query.filter(), GROUPS));
            case "GET /api/messages" -> Response.json(page(parking, query));
            case "GET /api/message" ->
                ParkedDetail.find(parking, query.number("id"), PREVIEW_BYTES)
                        .map(Response::json)
                        .orElse(GONE);
            case "GET /api/payload" ->
                parking.message(query.number("id"))
                        .map(message -> new Response(200, "application/octet-stream", message.payload()))
                        .orElse(GONE);
            case "POST /api/replay" ->
                change(worker, query, "replayed", filter -> {
                    boolean force = query.find("force").equals(Optional.of("true"));
                    Replayed replayed = force ? parking.forceReplay(filter) : parking.replay(filter);
                    return new Done(replayed.count(), replayed.tooOld());
                });
            case "POST /api/discard" ->
                change(worker, query, "discarded", filter -> new Done(parking.discard(filter), 0));
            default -> NOT_FOUND;
        };
    }

    private static Page page(Parking parking, Query query) {
        List<ParkedMessage> rows = parking.list(query.group(), query.number("after"), PAGE + 1);
        return new Page(rows.stream().limit(PAGE).toList(), rows.size() > PAGE);
    }

    private static Response change(Worker worker, Query query, String verb, Function<ParkedFilter, Done> change) {
        // Messages that were parked after the page counted the group are left out.
        Done done = change.apply(
                query.find("id").isPresent() ? query.filter() : query.group().upTo(query.number("upTo")));
        LoggerFactory.getLogger(Api.class)
                .info(
                        "The dashboard {} {} parked in outbox {}",
                        verb,
                        done.count,
                        Printable.quote(worker.outbox.config.name));
        worker.refresh();
        return Response.json(done);
    }
}

package io.rabbitoutbox.sidecar.web;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;
import static java.util.stream.Collectors.toMap;

import com.sun.net.httpserver.HttpExchange;
import io.rabbitoutbox.logging.Printable;
import io.rabbitoutbox.sidecar.worker.Worker;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import org.slf4j.LoggerFactory;

/** Lists the API's requests with their parameters, and guards those that read or change a database. */
final class Api {
    private static final String GROUP = "cause subscription exchange pattern text ";
    private static final String PARKED = GROUP + "id upTo count ";
    private static final int REMEMBERED_CHANGES = 1000;

    private record Endpoint(Set<String> parameters, Function<Call, Object> answer) {}

    private final Map<String, Endpoint> endpoints = new HashMap<>();
    private final List<Worker> workers;

    /** Readers share the relay's pool, and must not take all of it. An outbox that hangs must not hold up the others. */
    private final Map<Worker, Semaphore> readers;

    private final Deque<String> changes = new ArrayDeque<>();

    Api(List<Worker> workers, Access access) {
        this.workers = workers;
        readers = workers.stream().collect(toMap(worker -> worker, worker -> new Semaphore(2, true)));
        ParkedApi parked = new ParkedApi();

        add("GET /api/state", "", call -> State.of(workers, access));
        add("GET /api/history", "", call -> call.worker().history.samples());
        read("groups", "text", parked::groups);
        read("group", GROUP + "after", parked::group);
        read("trace", "word", call -> MessageApi.trace(call, workers));
        read("message", "parked original kept", MessageApi::message);
        read("payload", "parked original kept", MessageApi::payload);
        read("held", "after", ListApi::heldKeys);
        read("scheduled", "after", ListApi::scheduled);
        read("actions", "after", ListApi::actions);
        read("sent", SentApi.FILTER + "after", SentApi::list);
        read("sent-count", SentApi.FILTER, SentApi::count);
        read("cancel-count", "messageId", ListApi::countCancel);
        read("retry-count", "subscription idOrKey", ControlApi::countRetries);
        read("retire-preview", "subscription entirely", ControlApi::previewRetire);
        change("replay", PARKED + "force", parked::replay);
        change("mend", PARKED + Corrections.PARAMETERS + "force", parked::mend);
        change("discard", PARKED, parked::discard);
        change("cancel", "messageId count", ListApi::cancel);
        change("resend", SentApi.FILTER + "upTo count queue", SentApi::resend);
        change("pause", "subscription", ControlApi::pause);
        change("resume", "subscription", ControlApi::resume);
        change("retry", "subscription idOrKey", ControlApi::retry);
        change("retire", "subscription entirely named", ControlApi::retire);
    }

    Response answer(HttpExchange exchange) throws IOException {
        String method = exchange.getRequestMethod();
        Endpoint endpoint =
                endpoints.get(method + " " + exchange.getRequestURI().getPath());
        if (endpoint == null) {
            return Response.NOT_FOUND;
        } else if (method.equals("POST") && !exchange.getRequestHeaders().containsKey("X-Requested-With")) {
            // No form can send this header, and another site's script would have to ask first.
            return Response.text(403, "A change needs the header X-Requested-With.");
        }
        Query query = new Query(exchange, endpoint.parameters);
        String address = exchange.getRemoteAddress().getAddress().getHostAddress();
        Object answer = endpoint.answer.apply(new Call(query, worker(query), address));
        return answer instanceof Response response ? response : Response.json(answer);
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

    private void add(String request, String parameters, Function<Call, Object> answer) {
        Set<String> names =
                new HashSet<>(List.of(("outbox " + parameters).strip().split(" ", -1)));
        endpoints.put(request, new Endpoint(names, answer));
    }

    private void read(String name, String parameters, Function<Call, Object> answer) {
        add("GET /api/" + name, parameters, call -> {
            Semaphore permits = requireNonNull(readers.get(call.worker()));
            acquire(permits);
            try {
                return answer.apply(call);
            } finally {
                permits.release();
            }
        });
    }

    /** Changes wait for no reader, so that a pause gets through while the database is slow. */
    private void change(String name, String parameters, Function<Call, Done> change) {
        add("POST /api/" + name, "once by reason " + parameters, call -> {
            call.query().find("once").ifPresent(this::refuseRepeat);
            try {
                Done done = change.apply(call);
                LoggerFactory.getLogger(Api.class)
                        .info(
                                "The dashboard's {} changed {} in outbox {}",
                                name,
                                done.count(),
                                Printable.quote(call.outbox().config.name));
                return done;
            } finally {
                call.worker().refresh();
            }
        });
    }

    /** A browser or a proxy may send a request again when its connection breaks. */
    private synchronized void refuseRepeat(String key) {
        if (changes.contains(key)) {
            throw new Refusal(409, "This action has already been started.");
        }
        changes.addLast(key);
        if (changes.size() > REMEMBERED_CHANGES) {
            changes.removeFirst();
        }
    }

    private static void acquire(Semaphore permits) {
        try {
            if (permits.tryAcquire(5, SECONDS)) {
                return;
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        throw new Refusal(503, "The database has not answered earlier requests yet.");
    }
}

package io.rabbitoutbox.spring.actuator;

import static java.util.Objects.requireNonNullElse;

import io.rabbitoutbox.Store;
import io.rabbitoutbox.actions.Actor;
import io.rabbitoutbox.control.Control;
import io.rabbitoutbox.lookup.Lookup;
import io.rabbitoutbox.lookup.Trace;
import io.rabbitoutbox.monitor.Backlog;
import io.rabbitoutbox.monitor.Monitor;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.parking.ParkedMessage;
import io.rabbitoutbox.parking.Parking;
import io.rabbitoutbox.parking.Replayed;
import io.rabbitoutbox.spring.health.HealthReport;
import java.security.Principal;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.InvalidEndpointRequestException;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.lang.Nullable;

/**
 * Status, look-up, pause and replay. It only reads until its access is raised, since many applications expose every
 * endpoint. Spring's own {@code Nullable} is the one by which both Boot 3 and Boot 4 know an optional parameter.
 */
@Endpoint(id = "outbox", defaultAccess = Access.READ_ONLY)
public final class OutboxEndpoint {
    private static final long COUNT_CAP = 100_000;
    private static final int PAGE = 100;

    private final Monitor monitor;
    private final Parking parking;
    private final Lookup lookup;
    private final Control control;
    private final HealthReport.Source runtime;
    private final Predicate<SecurityContext> maySeePayloads;

    OutboxEndpoint(
            Store store, Control control, HealthReport.Source runtime, Predicate<SecurityContext> maySeePayloads) {
        this.monitor = Monitor.of(store);
        this.parking = Parking.of(store);
        this.lookup = Lookup.of(store);
        this.control = control;
        this.runtime = runtime;
        this.maySeePayloads = maySeePayloads;
    }

    @ReadOperation
    public Map<String, Object> status() {
        Backlog backlog = monitor.backlog(COUNT_CAP);
        return new Body()
                .with("health", HealthReport.of(runtime))
                .with("pending", backlog.pending())
                .with("oldestAge", backlog.oldestAge())
                .with("scheduled", backlog.scheduled())
                .with("held", backlog.held())
                .with("parked", backlog.parked())
                .with("parkedByCause", monitor.parkedByCause(COUNT_CAP))
                .with("relayPause", control.relayPause().orElse(null))
                .with("relays", monitor.relays())
                .with("subscriptions", control.subscriptions())
                .toResponse();
    }

    @ReadOperation
    public @Nullable Map<String, Object> read(
            SecurityContext caller,
            @Selector String name,
            @Nullable String word,
            @Nullable String ids,
            @Nullable String subscription,
            @Nullable ParkCause cause,
            @Nullable Long after) {
        boolean payloads = maySeePayloads.test(caller);
        return refusingMistakes(() -> switch (name) {
                    case "trace" -> Optional.of(trace(requireNonNullElse(word, ""), payloads));
                    case "parked" ->
                        Optional.of(parked(
                                filter(ids, subscription, cause),
                                requireNonNullElse(after, 0L),
                                payloads,
                                ids != null));
                    default -> Optional.<Body>empty();
                })
                .map(Body::toResponse)
                .orElse(null);
    }

    @WriteOperation
    public Map<String, Object> write(
            SecurityContext caller,
            @Selector String name,
            @Nullable String subscription,
            @Nullable Boolean relay,
            @Nullable String ids,
            @Nullable ParkCause cause,
            @Nullable Boolean all,
            @Nullable String reason) {
        Actor actor = Actor.named(Optional.ofNullable(caller.getPrincipal())
                        .map(Principal::getName)
                        .orElse("anonymous at Actuator"))
                .because(reason);
        return refusingMistakes(() -> name.equals("replay")
                        ? replay(parking.by(actor), filter(ids, subscription, cause), Boolean.TRUE.equals(all))
                        : control(control.by(actor), name, subscription, Boolean.TRUE.equals(relay)))
                .toResponse();
    }

    private Body trace(String word, boolean payloads) {
        Trace trace = lookup.trace(word);
        return new Body()
                .with(
                        "events",
                        trace.events().stream()
                                .map(event -> Body.of(event, payloads).toResponse())
                                .toList())
                .with("gaps", trace.gaps());
    }

    /** Payloads can be large, so they come only with a message that is asked for alone. */
    private Body parked(ParkedFilter filter, long after, boolean payloads, boolean byIds) {
        List<ParkedMessage> rows = parking.list(filter, after, PAGE);
        Body body = new Body()
                .with(
                        "messages",
                        rows.stream()
                                .map(row -> Body.of(row, payloads).toResponse())
                                .toList());
        if (payloads && byIds && rows.size() == 1) {
            parking.message(rows.get(0).id())
                    .ifPresent(message ->
                            body.with("payloadBase64", Base64.getEncoder().encodeToString(message.payload())));
        }
        return body;
    }

    private static Body replay(Parking parking, ParkedFilter filter, boolean all) {
        if (all != filter.equals(ParkedFilter.all())) {
            throw new IllegalArgumentException("Choose the messages by ids, subscription and cause, or else set all");
        }
        Replayed replayed = parking.replay(filter);
        return new Body().with("replayed", replayed.count()).with("tooOld", replayed.tooOld());
    }

    private static Body control(Control control, String action, @Nullable String subscription, boolean relay) {
        if (relay == (subscription != null)) {
            throw new IllegalArgumentException("Give either subscription or relay");
        }
        return switch (action) {
            case "pause" ->
                new Body().with("changed", subscription == null ? control.pauseRelay() : control.pause(subscription));
            case "resume" ->
                new Body().with("changed", subscription == null ? control.resumeRelay() : control.resume(subscription));
            case "retry-now" ->
                new Body()
                        .with(
                                "retries",
                                subscription == null ? control.retryRelayNow() : control.retryNow(subscription));
            default -> throw new IllegalArgumentException("The actions are pause, resume, retry-now and replay");
        };
    }

    private static ParkedFilter filter(@Nullable String ids, @Nullable String subscription, @Nullable ParkCause cause) {
        ParkedFilter filter = ids == null
                ? ParkedFilter.all()
                : ParkedFilter.ids(Stream.of(ids.split(",", -1))
                        .map(String::strip)
                        .mapToLong(Long::parseLong)
                        .toArray());
        filter = subscription == null ? filter : filter.withSubscription(subscription);
        return cause == null ? filter : filter.withCause(cause);
    }

    /** Actuator answers this exception with 400. */
    private static <T> T refusingMistakes(Supplier<T> operation) {
        try {
            return operation.get();
        } catch (IllegalArgumentException e) {
            String mistake = String.valueOf(e.getMessage());
            throw new InvalidEndpointRequestException(mistake, mistake, e);
        }
    }
}

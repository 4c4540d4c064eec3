package io.rabbitoutbox.subscription.receive;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.spi.TypeIdCodec;
import io.rabbitoutbox.text.TopicPattern;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.topology.WorkQueue;
import io.rabbitoutbox.validation.Problems;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A subscription's handlers, by the names of their types. */
public final class Routes {
    private final List<Route> all;

    /** Routes by exchange and then by name. */
    private final Map<String, Map<String, Route>> exact = new HashMap<>();

    public Routes(List<Route> all) {
        this.all = all;
        for (Route route : all) {
            MessageType<?> type = route.type();
            if (type != null) {
                exact.computeIfAbsent(type.exchange().name(), name -> new HashMap<>())
                        .putIfAbsent(type.name(), route);
            }
        }
    }

    /** By exchange and routing key, then by topic pattern, then by the AMQP type. */
    @Nullable
    Route find(Message message) {
        Map<String, Route> ofExchange = exact.getOrDefault(message.exchange(), Map.of());
        Route found = ofExchange.get(message.routingKey());
        if (found == null) {
            found = first(type -> type.exchange().name().equals(message.exchange())
                    && mayBeTopic(type.exchange())
                    && TopicPattern.matches(type.name(), message.routingKey()));
        }
        if (found == null && message.type() != null) {
            found = ofExchange.get(message.type());
        }
        if (found == null) {
            found = first(type -> type.name().equals(message.type()));
        }
        return found;
    }

    List<Route> all() {
        return all;
    }

    public boolean hasBatches() {
        return all.stream().anyMatch(route -> route.mode() == Route.Mode.BATCH || route.mode() == Route.Mode.SHARED);
    }

    public Stream<Exchange> exchanges() {
        return types().map(MessageType::exchange);
    }

    /** The queue with a binding for each type that can have one. */
    public WorkQueue bind(WorkQueue queue) {
        WorkQueue bound = queue;
        for (MessageType<?> type : types().toList()) {
            // The default exchange takes no bindings: it routes by queue name.
            if (type.exchange().kind() != Exchange.Kind.HEADERS
                    && !type.exchange().name().isEmpty()) {
                bound = bound.boundTo(type.exchange(), type.name());
            }
        }
        return bound;
    }

    public void check(Problems problems, WorkQueue queue) {
        problems.check(!all.isEmpty(), "it has no handler");
        problems.check(all.size() - types().count() <= 1, "it has more than one handler for any message");
        List<MessageType<?>> seen = new ArrayList<>();
        types().forEach(type -> {
            problems.check(seen.stream().noneMatch(other -> clash(type, other)), "it has two handlers for " + type);
            seen.add(type);
            problems.check(
                    type.exchange().kind() != Exchange.Kind.HEADERS
                            || queue.kind() == WorkQueue.Kind.EXISTING
                            || queue.bindings().stream()
                                    .anyMatch(binding -> binding.exchange().equals(type.exchange())),
                    "the " + type.exchange() + " routes by headers, so give the queue a boundToAll or boundToAny");
        });
    }

    static boolean haveOneName(MessageType<?> one, MessageType<?> other) {
        return one.name().equals(other.name())
                && one.exchange().name().equals(other.exchange().name());
    }

    private static boolean clash(MessageType<?> one, MessageType<?> other) {
        return haveOneName(one, other)
                && !(one.codec() instanceof TypeIdCodec first
                        && other.codec() instanceof TypeIdCodec second
                        && !first.typeId().equals(second.typeId()));
    }

    private @Nullable Route first(Predicate<MessageType<?>> test) {
        for (Route route : all) {
            MessageType<?> type = route.type();
            if (type != null && test.test(type)) {
                return route;
            }
        }
        return null;
    }

    private Stream<MessageType<?>> types() {
        return all.stream().flatMap(route -> Stream.<MessageType<?>>ofNullable(route.type()));
    }

    static boolean mayBeTopic(Exchange exchange) {
        return exchange.kind() == Exchange.Kind.TOPIC || exchange.kind() == Exchange.Kind.EXISTING;
    }
}

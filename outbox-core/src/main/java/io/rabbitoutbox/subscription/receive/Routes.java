package io.rabbitoutbox.subscription.receive;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.text.TopicPattern;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.topology.WorkQueue;
import io.rabbitoutbox.validation.Problems;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the handler of a message. */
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

    /** By exchange and routing key, then by topic pattern, then by the AMQP type, then the handler of all others. */
    public @Nullable Route find(Message message) {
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
        return found != null
                ? found
                : all.stream().filter(route -> route.type() == null).findFirst().orElse(null);
    }

    public boolean hasBatches() {
        return all.stream().anyMatch(route -> route.mode() == Route.Mode.BATCH);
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
        Set<List<String>> seen = new HashSet<>();
        types().forEach(type -> {
            problems.check(seen.add(List.of(type.exchange().name(), type.name())), "it has two handlers for " + type);
            problems.check(
                    type.exchange().kind() != Exchange.Kind.HEADERS
                            || queue.kind() == WorkQueue.Kind.EXISTING
                            || queue.bindings().stream()
                                    .anyMatch(binding -> binding.exchange().equals(type.exchange())),
                    "the " + type.exchange() + " routes by headers, so give the queue a boundToAll or boundToAny");
        });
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

    private static boolean mayBeTopic(Exchange exchange) {
        return exchange.kind() == Exchange.Kind.TOPIC || exchange.kind() == Exchange.Kind.EXISTING;
    }
}

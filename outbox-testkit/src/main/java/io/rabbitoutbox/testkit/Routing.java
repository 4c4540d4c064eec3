package io.rabbitoutbox.testkit;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.declare.Bindings;
import io.rabbitoutbox.spi.Source;
import io.rabbitoutbox.topology.Binding;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.topology.Unroutable;
import io.rabbitoutbox.topology.WorkQueue;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Exchanges, bindings and queues. An exchange that someone else declares is taken for a topic or headers exchange. */
final class Routing {
    private final Map<String, Exchange> exchanges = new HashMap<>();
    private final Map<String, Set<Binding>> bindingsByQueue = new LinkedHashMap<>();
    private final Map<Source, MemoryQueue> queues = new LinkedHashMap<>();
    private final Set<String> acceptingAll = new HashSet<>();

    void declare(Exchange exchange) {
        Exchange known = exchanges.get(exchange.name());
        if (known == null || known.kind() == Exchange.Kind.EXISTING) {
            exchanges.put(exchange.name(), exchange);
        } else if (exchange.kind() != Exchange.Kind.EXISTING) {
            if (exchange.isShared() && known.kind() == exchange.kind() && captures(known)) {
                return;
            } else if (known.kind() != exchange.kind() || captures(known) != captures(exchange)) {
                throw new SetupException(
                        SetupException.Code.DECLARED_DIFFERENTLY,
                        "The " + exchange + " is declared twice, with another type or alternate exchange.",
                        "Describe it alike in all services.");
            }
            exchanges.put(
                    exchange.name(),
                    exchange.withDelays(Stream.concat(known.delays().stream(), exchange.delays().stream())
                            .toArray(Duration[]::new)));
        }
    }

    void declare(WorkQueue queue) {
        bindingsByQueue.computeIfAbsent(queue.name(), name -> new HashSet<>()).addAll(queue.bindings());
    }

    void acceptAll(Exchange exchange) {
        declare(exchange);
        acceptingAll.add(exchange.name());
    }

    MemoryQueue queue(Source source) {
        return queues.computeIfAbsent(source, key -> new MemoryQueue());
    }

    List<MemoryQueue> queues() {
        return List.copyOf(queues.values());
    }

    boolean exists(String name, @Nullable Duration rung) {
        Exchange exchange = exchanges.get(name);
        return name.isEmpty()
                || (exchange != null && (rung == null || exchange.delays().contains(rung)));
    }

    /** Says whether any queue took it. */
    boolean route(Message message) {
        String name = message.exchange();
        List<String> targets = bindingsByQueue.entrySet().stream()
                .filter(queue -> name.isEmpty()
                        ? queue.getKey().equals(message.routingKey())
                        : queue.getValue().stream().anyMatch(binding -> matches(binding, message)))
                .map(Map.Entry::getKey)
                .toList();
        targets.forEach(target -> queue(new Source(Source.Kind.WORK, target)).add(message, 0));
        if (!targets.isEmpty() || acceptingAll.contains(name)) {
            return true;
        }
        Exchange exchange = exchanges.get(name);
        if (exchange == null || !captures(exchange)) {
            return false;
        }
        queue(new Source(Source.Kind.CAPTURE, name)).add(message, 0);
        return true;
    }

    private boolean matches(Binding binding, Message message) {
        Exchange exchange = exchanges.get(message.exchange());
        return exchange != null && Bindings.matches(binding, exchange.kind(), message);
    }

    private static boolean captures(Exchange exchange) {
        return exchange.unroutable() == Unroutable.CAPTURE;
    }
}

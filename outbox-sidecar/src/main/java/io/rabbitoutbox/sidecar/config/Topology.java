package io.rabbitoutbox.sidecar.config;

import io.rabbitoutbox.logging.Printable;
import io.rabbitoutbox.sidecar.text.Parse;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.topology.Unroutable;
import io.rabbitoutbox.topology.WorkQueue;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/** The exchanges and queues of the YAML file. */
public record Topology(List<Exchange> exchanges, List<Queue> queues) {
    /**
     * A declared queue.
     *
     * @param unbound the queue without its bindings, so that declaring it compares its arguments and adds no binding
     */
    public record Queue(WorkQueue bound, WorkQueue unbound, boolean needsConsumer) {}

    static Topology read(Map<String, Value> given) {
        // An exchange with a mistake is empty here, so that its bindings do not report it as undeclared.
        Map<String, Optional<Exchange>> exchanges = new LinkedHashMap<>();
        List<Queue> queues = new ArrayList<>();
        Sources.entries(given, "exchanges")
                .forEach((name, value) -> exchanges.put(name, value.attempt(() -> exchange(name, value))));
        Sources.entries(given, "queues")
                .forEach((name, value) -> value.attempt(() -> queues.add(queue(name, value, exchanges))));
        return new Topology(
                exchanges.values().stream().flatMap(Optional::stream).toList(), queues);
    }

    private static Exchange exchange(String name, Value value) {
        value.allowOnly("type", "unroutable", "delays", "relaxed-order");
        Optional<Exchange.Kind> type = value.get("type", text -> Parse.choice(text, Exchange.Kind.class));
        Optional<Unroutable> unroutable = value.get("unroutable", text -> Parse.choice(text, Unroutable.class));
        List<Duration> delays =
                value.find("delays").map(list -> list.asList(Parse::delay)).orElse(List.of());
        Exchange exchange = switch (type.orElse(Exchange.Kind.TOPIC)) {
            case DIRECT -> Exchange.direct(name);
            case TOPIC -> Exchange.topic(name);
            case FANOUT -> Exchange.fanout(name);
            case HEADERS -> Exchange.headers(name);
            case EXISTING -> Exchange.existing(name);
        };
        if (value.get("relaxed-order", Parse::yesOrNo).orElse(false)) {
            exchange = exchange.withRelaxedOrder();
        }
        return exchange.withUnroutable(unroutable.orElse(exchange.unroutable()))
                .withDelays(delays.toArray(Duration[]::new));
    }

    private static Queue queue(String name, Value value, Map<String, Optional<Exchange>> exchanges) {
        value.allowOnly(
                "type", "bindings", "time-to-live", "max-length", "max-priority", "delivery-limit", "needs-consumer");
        Optional<WorkQueue.Kind> type = value.get("type", text -> Parse.choice(text, WorkQueue.Kind.class));
        WorkQueue unbound = switch (type.orElse(WorkQueue.Kind.QUORUM)) {
            case QUORUM -> WorkQueue.quorum(name);
            case CLASSIC -> WorkQueue.classic(name);
            case EXISTING -> WorkQueue.existing(name);
        };
        unbound = with(unbound, value, "time-to-live", (queue, text) -> queue.withTimeToLive(Parse.delay(text)));
        unbound = with(unbound, value, "max-length", (queue, text) -> queue.withMaxLength(positive(text)));
        unbound = with(unbound, value, "max-priority", (queue, text) -> queue.withMaxPriority(positive(text)));
        unbound = with(unbound, value, "delivery-limit", (queue, text) -> queue.withDeliveryLimit(positive(text)));
        WorkQueue bound = unbound;
        for (Value binding : value.find("bindings").map(Value::items).orElse(List.of())) {
            bound = bind(bound, binding, exchanges).orElse(bound);
        }
        return new Queue(
                bound, unbound, value.get("needs-consumer", Parse::yesOrNo).orElse(true));
    }

    private static Optional<WorkQueue> bind(WorkQueue queue, Value binding, Map<String, Optional<Exchange>> exchanges) {
        binding.allowOnly("exchange", "key", "all-headers", "any-headers");
        if (binding.find("exchange").isEmpty()) {
            binding.refuse("it needs an exchange");
        }
        Optional<Exchange> source =
                binding.get("exchange", name -> declared(name, exchanges)).flatMap(valid -> valid);
        Optional<String> key = binding.get("key", text -> text);
        Optional<Map<String, String>> all = binding.find("all-headers").map(Topology::headers);
        Optional<Map<String, String>> any = binding.find("any-headers").map(Topology::headers);
        long ways = Stream.of(binding.find("key"), all, any)
                .filter(Optional::isPresent)
                .count();
        return source.flatMap(exchange -> binding.attempt(() -> {
            if (ways > 1 || (ways == 0 && exchange.kind() != Exchange.Kind.FANOUT)) {
                throw new IllegalArgumentException("it needs one of key, all-headers and any-headers");
            }
            return all.map(headers -> queue.boundToAll(exchange, headers))
                    .or(() -> any.map(headers -> queue.boundToAny(exchange, headers)))
                    .orElseGet(() -> queue.boundTo(exchange, key.orElse("")));
        }));
    }

    private static Optional<Exchange> declared(String name, Map<String, Optional<Exchange>> exchanges) {
        if (!exchanges.containsKey(name)) {
            throw new IllegalArgumentException(Printable.quote(name)
                    + " is not under exchanges; add it, with type: existing if someone else declares it");
        }
        return exchanges.get(name);
    }

    private static Map<String, String> headers(Value section) {
        Map<String, String> headers = new HashMap<>();
        section.entries().forEach((name, value) -> value.as(text -> text).ifPresent(text -> headers.put(name, text)));
        return headers;
    }

    private static WorkQueue with(
            WorkQueue queue, Value section, String key, BiFunction<WorkQueue, String, WorkQueue> option) {
        return section.get(key, text -> option.apply(queue, text)).orElse(queue);
    }

    private static int positive(String text) {
        return Parse.number(text, 1, Integer.MAX_VALUE);
    }
}

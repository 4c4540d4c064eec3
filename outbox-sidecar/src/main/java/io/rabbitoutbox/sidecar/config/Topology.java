package io.rabbitoutbox.sidecar.config;

import io.rabbitoutbox.sidecar.text.Parse;
import io.rabbitoutbox.text.Text;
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
import java.util.function.Function;
import java.util.stream.Stream;

/** The exchanges and queues of the YAML file. */
public record Topology(List<Exchange> exchanges, List<Queue> queues) {
    /**
     * A declared queue.
     *
     * @param unbound the queue without its bindings, which can be compared with the broker's and change nothing
     */
    public record Queue(WorkQueue bound, WorkQueue unbound, boolean needsConsumer) {}

    static Topology read(Layers layers, Mistakes mistakes) {
        Map<String, Optional<Exchange>> exchanges = new LinkedHashMap<>();
        named(layers, "exchanges", mistakes)
                .forEach((name, value) -> exchanges.put(name, exchange(name, value, mistakes)));
        List<Queue> queues = new ArrayList<>();
        named(layers, "queues", mistakes)
                .forEach(
                        (name, value) -> queue(name, value, exchanges, mistakes).ifPresent(queues::add));
        return new Topology(
                exchanges.values().stream().flatMap(Optional::stream).toList(), queues);
    }

    private static Map<String, Value> named(Layers layers, String key, Mistakes mistakes) {
        return layers.find(key).map(section -> section.asMap(mistakes)).orElse(Map.of());
    }

    private static Optional<Exchange> exchange(String name, Value value, Mistakes mistakes) {
        Fields fields = new Fields(value, List.of("type", "unroutable", "delays"), mistakes);
        Exchange.Kind kind = fields.get("type", text -> Parse.choice(text, Exchange.Kind.class))
                .orElse(Exchange.Kind.TOPIC);
        Optional<Unroutable> unroutable = fields.get("unroutable", text -> Parse.choice(text, Unroutable.class));
        List<Duration> delays = fields.find("delays")
                .map(list -> list.asList(Parse::delay, mistakes))
                .orElse(List.of());
        return mistakes.attempt(value.where(), () -> {
            Exchange exchange = switch (kind) {
                case DIRECT -> Exchange.direct(name);
                case TOPIC -> Exchange.topic(name);
                case FANOUT -> Exchange.fanout(name);
                case HEADERS -> Exchange.headers(name);
                case EXISTING -> Exchange.existing(name);
            };
            return exchange.withUnroutable(unroutable.orElse(exchange.unroutable()))
                    .withDelays(delays.toArray(Duration[]::new));
        });
    }

    private static Optional<Queue> queue(
            String name, Value value, Map<String, Optional<Exchange>> exchanges, Mistakes mistakes) {
        Fields fields = new Fields(
                value,
                List.of(
                        "type",
                        "bindings",
                        "time-to-live",
                        "max-length",
                        "max-priority",
                        "delivery-limit",
                        "needs-consumer"),
                mistakes);
        WorkQueue.Kind kind = fields.get("type", text -> Parse.choice(text, WorkQueue.Kind.class))
                .orElse(WorkQueue.Kind.QUORUM);
        Optional<WorkQueue> plain = mistakes.attempt(value.where(), () -> switch (kind) {
            case QUORUM -> WorkQueue.quorum(name);
            case CLASSIC -> WorkQueue.classic(name);
            case EXISTING -> WorkQueue.existing(name);
        });
        if (plain.isEmpty()) {
            return Optional.empty();
        }
        WorkQueue unbound = plain.get();
        unbound = fields.apply(unbound, "time-to-live", (queue, text) -> queue.withTimeToLive(Parse.delay(text)));
        unbound = fields.apply(unbound, "max-length", (queue, text) -> queue.withMaxLength(positive(text)));
        unbound = fields.apply(unbound, "max-priority", (queue, text) -> queue.withMaxPriority(positive(text)));
        unbound = fields.apply(unbound, "delivery-limit", (queue, text) -> queue.withDeliveryLimit(positive(text)));
        WorkQueue bound = unbound;
        for (Value binding :
                fields.find("bindings").map(list -> list.asItems(mistakes)).orElse(List.of())) {
            bound = bind(bound, binding, exchanges, mistakes).orElse(bound);
        }
        return Optional.of(new Queue(
                bound, unbound, fields.get("needs-consumer", Parse::yesOrNo).orElse(true)));
    }

    private static Optional<WorkQueue> bind(
            WorkQueue queue, Value binding, Map<String, Optional<Exchange>> exchanges, Mistakes mistakes) {
        Fields fields = new Fields(binding, List.of("exchange", "key", "all-headers", "any-headers"), mistakes);
        if (fields.find("exchange").isEmpty()) {
            mistakes.add(binding.where(), "it needs an exchange");
        }
        Optional<Exchange> source = fields.get("exchange", name -> {
                    Optional<Exchange> declared = exchanges.get(name);
                    if (declared == null) {
                        throw new IllegalArgumentException(Text.quote(name)
                                + " is not under exchanges; add it, with type: existing if someone else declares it");
                    }
                    return declared;
                })
                .flatMap(declared -> declared);
        Optional<String> key = fields.get("key", text -> text);
        Optional<Map<String, String>> all = fields.texts("all-headers");
        Optional<Map<String, String>> any = fields.texts("any-headers");
        long ways = Stream.of("key", "all-headers", "any-headers")
                .filter(way -> fields.find(way).isPresent())
                .count();
        return source.flatMap(exchange -> mistakes.attempt(binding.where(), () -> {
            if (ways > 1 || (ways == 0 && exchange.kind() != Exchange.Kind.FANOUT)) {
                throw new IllegalArgumentException("it needs one of key, all-headers and any-headers");
            }
            return all.map(headers -> queue.boundToAll(exchange, headers))
                    .or(() -> any.map(headers -> queue.boundToAny(exchange, headers)))
                    .orElseGet(() -> queue.boundTo(exchange, key.orElse("")));
        }));
    }

    private static int positive(String text) {
        return Parse.number(text, 1, Integer.MAX_VALUE);
    }

    private record Fields(Map<String, Value> entries, Mistakes mistakes) {
        Fields(Value value, List<String> known, Mistakes mistakes) {
            this(value.asMap(known, mistakes), mistakes);
        }

        Optional<Value> find(String key) {
            return Optional.ofNullable(entries.get(key));
        }

        <T> Optional<T> get(String key, Function<String, T> parser) {
            return find(key).flatMap(value -> value.as(parser, mistakes));
        }

        WorkQueue apply(WorkQueue queue, String key, BiFunction<WorkQueue, String, WorkQueue> change) {
            return get(key, text -> change.apply(queue, text)).orElse(queue);
        }

        Optional<Map<String, String>> texts(String key) {
            return find(key).map(section -> {
                Map<String, String> texts = new HashMap<>();
                section.asMap(mistakes)
                        .forEach((name, value) ->
                                value.as(text -> text, mistakes).ifPresent(text -> texts.put(name, text)));
                return texts;
            });
        }
    }
}

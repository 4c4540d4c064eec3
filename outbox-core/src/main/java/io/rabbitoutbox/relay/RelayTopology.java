package io.rabbitoutbox.relay;

import io.rabbitoutbox.spi.BrokerPorts;
import io.rabbitoutbox.spi.Declared;
import io.rabbitoutbox.spi.Source;
import io.rabbitoutbox.topology.Exchange;
import io.rabbitoutbox.topology.Unroutable;
import io.rabbitoutbox.topology.WorkQueue;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The topology that a relay looks after. */
record RelayTopology(List<Exchange> exchanges, List<WorkQueue> queues) {
    List<Supplier<Declared>> declarations(BrokerPorts broker) {
        return Stream.<Supplier<Declared>>concat(
                        exchanges.stream().map(exchange -> () -> broker.declare(exchange)),
                        queues.stream().map(queue -> () -> broker.declare(queue, false)))
                .toList();
    }

    List<Source> captureSources() {
        return named(Unroutable.CAPTURE)
                .flatMap(name ->
                        Stream.of(new Source(Source.Kind.CAPTURE, name), new Source(Source.Kind.CAPTURE_DEAD, name)))
                .toList();
    }

    Set<String> discarding() {
        return named(Unroutable.DISCARD).collect(Collectors.toUnmodifiableSet());
    }

    private Stream<String> named(Unroutable unroutable) {
        return exchanges.stream()
                .filter(exchange -> exchange.unroutable() == unroutable)
                .map(Exchange::name)
                .distinct();
    }
}

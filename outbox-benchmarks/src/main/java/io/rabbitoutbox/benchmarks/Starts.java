package io.rabbitoutbox.benchmarks;

import io.rabbitoutbox.Codec;
import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.control.Control;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.subscription.Subscription;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;

/** Times the start of a service with as many subscriptions as the size: on an empty broker, and again. */
final class Starts {
    private Starts() {}

    static Settings time(Rig rig) {
        JdbcStore store = Stores.of(rig);
        List<String> names =
                IntStream.range(0, rig.size).mapToObj(n -> "bench.start." + n).toList();
        Settings result = Settings.parse("first_start_ms=" + millisUntilReady(rig, store, names))
                .with("restart_ms", millisUntilReady(rig, store, names));
        try (Rabbit rabbit = Rabbit.of(rig.amqpUri())) {
            names.forEach(Control.of(store, rabbit)::retireEntirely);
        }
        return result;
    }

    private static double millisUntilReady(Rig rig, JdbcStore store, List<String> names) {
        long started = System.nanoTime();
        try (Rabbit rabbit = Rabbit.of(rig.amqpUri())) {
            List<Subscription> subscriptions = names.stream()
                    .map(name -> Subscription.builder(name, store, rabbit)
                            .onAny(Codec.bytes(), (delivery, transaction) -> {})
                            .build()
                            .start())
                    .toList();
            subscriptions.forEach(subscription -> subscription.awaitReady(Duration.ofMinutes(2)));
            double millis = (System.nanoTime() - started) / 1e6;
            subscriptions.forEach(Subscription::close);
            return millis;
        }
    }
}

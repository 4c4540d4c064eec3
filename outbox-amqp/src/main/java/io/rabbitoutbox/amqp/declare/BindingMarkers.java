package io.rabbitoutbox.amqp.declare;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;

import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.amqp.connection.ConnectionPool;
import io.rabbitoutbox.spi.broker.Declared;
import io.rabbitoutbox.text.Text;
import io.rabbitoutbox.topology.Binding;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Shows that an exchange was deleted with a queue's bindings, even if someone has declared it again since. AMQP cannot
 * ask for a binding, but it can ask for an exchange. So a marker, which is an auto-delete exchange that carries no
 * messages, is bound to the exchange. The broker deletes the marker when that binding goes.
 */
final class BindingMarkers {
    private final ConnectionPool pool;

    /** The broker logs each refusal, so a marker that this login may not bind is tried only once. */
    private final Set<String> forbidden = ConcurrentHashMap.newKeySet();

    BindingMarkers(ConnectionPool pool) {
        this.pool = pool;
    }

    /** If a marker cannot be declared, the result is never intact, so the queue is bound again at every check. */
    Declared declare(String queue, List<Binding> bindings) {
        Map<String, String> markers = bindings.stream()
                .map(binding -> binding.exchange().name())
                .distinct()
                .collect(toMap(exchange -> exchange, exchange -> name(queue, exchange, bindings)));
        if (markers.isEmpty()) {
            return () -> true;
        } else if (!markers.entrySet().stream().allMatch(marker -> bind(marker.getValue(), marker.getKey()))) {
            return () -> false;
        }
        return () -> pool.isAccepted("check the bindings of queue " + Text.quote(queue), channel -> {
            for (String marker : markers.values()) {
                channel.exchangeDeclarePassive(marker);
            }
        });
    }

    private boolean bind(String marker, String exchange) {
        if (forbidden.contains(marker)) {
            return false;
        }
        try {
            pool.request("declare exchange " + Text.quote(marker), (connection, channel) -> {
                // An exchange that is missing would leave the marker unbound, and the broker would never delete it.
                channel.exchangeDeclarePassive(exchange);
                channel.exchangeDeclare(marker, "fanout", true, /* autoDelete= */ true, /* internal= */ true, Map.of());
                return channel.exchangeBind(exchange, marker, "");
            });
            return true;
        } catch (SetupException e) {
            if (e.code() != SetupException.Code.NOT_DECLARED) {
                forbidden.add(marker);
            }
            return false;
        }
    }

    /**
     * Whoever declares a marker again hides the deletion from all who share it, so only instances that bind alike do.
     * The values of a binding's headers are left out, because not all of them have the same text in every process.
     */
    private static String name(String queue, String exchange, List<Binding> bindings) {
        List<String> keys = bindings.stream()
                .filter(binding -> binding.exchange().name().equals(exchange))
                .map(binding ->
                        binding.key() + new TreeSet<>(binding.arguments().keySet()))
                .sorted()
                .toList();
        UUID hash = UUID.nameUUIDFromBytes((exchange + keys).getBytes(UTF_8));
        return queue + ".bound." + hash.toString().substring(0, 8);
    }
}

package io.rabbitoutbox.subscription.receive;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.Body;
import io.rabbitoutbox.CloudEvent;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.spi.TypeIdCodec;
import io.rabbitoutbox.text.Text;
import io.rabbitoutbox.text.TopicPattern;
import io.rabbitoutbox.topology.Exchange;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Chooses a message's handler. The routing key and the AMQP type come first. Where they name none, the other things that
 * the message says of itself must leave exactly one handler, and none of them may speak against it.
 */
final class RouteChoice {
    private final Routes routes;
    private final List<Route> typed;
    private final @Nullable Route any;
    private final boolean hasEventTypes;

    RouteChoice(Routes routes) {
        this.routes = routes;
        this.typed = routes.all().stream().filter(route -> route.type() != null).toList();
        this.any = routes.all().stream()
                .filter(route -> route.type() == null)
                .findFirst()
                .orElse(null);
        this.hasEventTypes = !where(typed, MessageType::isCloudEvent).isEmpty();
    }

    /**
     * A message that was dead-lettered and then moved into the queue gets its first destination back, if it needs that to
     * find its handler. A retry's copy has no {@code x-death}, so the destination must change for good.
     */
    Message beforeMove(Message message) {
        if (!message.exchange().isEmpty() || !(message.headers().get("x-death") instanceof List<?> deaths)) {
            return message;
        }
        Message first = withFirstDestination(message, deaths);
        Route named = routes.find(message);
        boolean needsIt =
                named == null ? any == null : isFoundByTypeAlone(named, message) && !named.equals(routes.find(first));
        return needsIt ? first : message;
    }

    private Message withFirstDestination(Message message, List<?> deaths) {
        for (int oldest = deaths.size() - 1; oldest >= 0; oldest--) {
            if (deaths.get(oldest) instanceof Map<?, ?> death
                    && death.get("exchange") instanceof String exchange
                    && death.get("routing-keys") instanceof List<?> keys
                    && !keys.isEmpty()
                    && keys.get(0) instanceof String key
                    && (message.routingKey().equals(death.get("queue"))
                            || !ofExchange(exchange).isEmpty())) {
                return message.withDestination(exchange, key);
            }
        }
        return message;
    }

    /**
     * Returns the handler.
     *
     * @param hasOwnId whether its id comes from elsewhere than a CloudEvent's attributes
     * @throws Unprocessable with the reason why it has none
     */
    Route choose(Message message, boolean hasOwnId, int maxBytes) {
        Route named = routes.find(message);
        if (named != null) {
            boolean mayHaveNamesakes = type(named).codec() instanceof TypeIdCodec || isFoundByTypeAlone(named, message);
            return mayHaveNamesakes ? amongNamesakes(named, message) : named;
        } else if (any != null && (typed.isEmpty() || (hasOwnId && !hasEventTypes))) {
            return any;
        }
        try {
            CloudEvent event = CloudEvent.of(Body.of(message, maxBytes));
            if (event == null) {
                return any != null ? any : withoutName(message);
            }
            Route route =
                    named(ofType(event.type(), message), message, "its CloudEvent's type " + Text.quote(event.type()));
            // The handler of all others keeps what it can take unless the type asks for CloudEvents.
            return any != null && hasOwnId && !type(route).isCloudEvent() ? any : route;
        } catch (IOException e) {
            return orAny(Unprocessable.forNow(ParkCause.UNDECODABLE, "Its CloudEvent cannot be read", e));
        } catch (Unprocessable e) {
            return orAny(e);
        }
    }

    /** A message that was put straight into the queue does not say which exchange its type belongs to. */
    private static boolean isFoundByTypeAlone(Route named, Message message) {
        return message.exchange().isEmpty() && !type(named).exchange().name().isEmpty();
    }

    private Route amongNamesakes(Route named, Message message) {
        List<Route> namesakes = isFoundByTypeAlone(named, message)
                ? ofType(type(named).name(), message)
                : where(typed, type -> Routes.haveOneName(type, type(named)));
        try {
            return named(namesakes, message, "its routing key or type");
        } catch (Unprocessable e) {
            return orAny(e);
        }
    }

    private Route withoutName(Message message) {
        String type = message.type();
        boolean untyped = type == null || type.isEmpty();
        if (message.exchange().isEmpty()) {
            return untyped
                    ? only(typed, message, "a message that was put straight into the queue with no type")
                    : named(ofType(requireNonNull(type), message), message, "its type " + Text.quote(type));
        } else if (untyped && message.routingKey().isEmpty()) {
            return only(
                    where(ofExchange(message.exchange()), known -> mayIgnoreKeys(known.exchange())),
                    message,
                    "a message from exchange " + Text.quote(message.exchange()) + " with no routing key or type");
        }
        throw noHandler("No handler matches its routing key or type");
    }

    /** The handlers with that name, or else with a pattern for it, on the message's exchange if that has any. */
    private List<Route> ofType(String name, Message message) {
        List<Route> own = message.exchange().isEmpty() ? List.of() : ofExchange(message.exchange());
        List<Route> all = own.isEmpty() ? typed : own;
        List<Route> exact = where(all, type -> type.name().equals(name));
        return exact.isEmpty()
                ? where(all, type -> Routes.mayBeTopic(type.exchange()) && TopicPattern.matches(type.name(), name))
                : exact;
    }

    /** Where the message has given a name, its class only has to decide between several handlers. */
    private static Route named(List<Route> candidates, Message message, String subject) {
        return candidates.size() == 1 ? candidates.get(0) : only(candidates, message, subject);
    }

    private static Route only(List<Route> candidates, Message message, String subject) {
        List<Route> fitting = candidates;
        String withClass = "";
        if (message.headers().get(TypeIdCodec.HEADER) instanceof String id) {
            withClass = " and the " + TypeIdCodec.HEADER + " " + Text.quote(id);
            fitting = where(candidates, type -> id.equals(typeId(type)));
            if (fitting.isEmpty()) {
                // Each service tends to have its own copy of a class, in its own package.
                fitting = where(candidates, type -> simpleName(id).equals(simpleName(typeId(type))));
            }
        }
        if (fitting.size() == 1) {
            return fitting.get(0);
        } else if (fitting.isEmpty()) {
            throw noHandler("No handler matches " + subject + withClass);
        }
        throw noHandler("Several handlers match " + subject + withClass + ": "
                + fitting.stream().map(Route::type).toList() + ". Give it the exchange and routing key of one.");
    }

    private Route orAny(Unprocessable reason) {
        if (any == null) {
            throw reason;
        }
        return any;
    }

    private List<Route> ofExchange(String exchange) {
        return where(typed, type -> type.exchange().name().equals(exchange));
    }

    private static boolean mayIgnoreKeys(Exchange exchange) {
        return exchange.kind() != Exchange.Kind.TOPIC && exchange.kind() != Exchange.Kind.DIRECT;
    }

    private static String typeId(MessageType<?> type) {
        Class<?> payloadClass = type.codec().payloadClass();
        return type.codec() instanceof TypeIdCodec codec
                ? codec.typeId()
                : payloadClass == null ? type.name() : payloadClass.getName();
    }

    /** An id such as "order.created" is no class's name, and stays whole. */
    private static String simpleName(String id) {
        String last = id.substring(Math.max(id.lastIndexOf('.'), id.lastIndexOf('$')) + 1);
        return !last.isEmpty() && Character.isUpperCase(last.charAt(0)) ? last : id;
    }

    private static List<Route> where(List<Route> routes, Predicate<MessageType<?>> test) {
        return routes.stream().filter(route -> test.test(type(route))).toList();
    }

    private static MessageType<?> type(Route route) {
        return requireNonNull(route.type());
    }

    private static Unprocessable noHandler(String reason) {
        return Unprocessable.forNow(ParkCause.NO_HANDLER, reason, null);
    }
}

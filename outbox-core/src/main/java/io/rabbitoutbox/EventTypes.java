package io.rabbitoutbox;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;

/** Finds the message type of an event by the event's class. */
final class EventTypes {
    private record Entry<T>(Class<T> payloadClass, MessageType<T> type) {
        Message message(Object event) {
            return type.message(payloadClass.cast(event));
        }

        boolean isNarrowerThan(Entry<?> other) {
            return payloadClass != other.payloadClass && other.payloadClass.isAssignableFrom(payloadClass);
        }
    }

    private final List<Entry<?>> entries = new ArrayList<>();

    EventTypes(List<MessageType<?>> types) {
        types.stream().distinct().forEach(type -> entries.add(entry(type)));
    }

    private static <T> Entry<T> entry(MessageType<T> type) {
        Class<T> payloadClass = type.codec().payloadClass();
        if (payloadClass == null) {
            throw new IllegalArgumentException(
                    "No event can be matched with " + type + ", because its codec has no payloadClass");
        }
        return new Entry<>(payloadClass, type);
    }

    Message message(Object event) {
        requireNonNull(event, "event");
        List<Entry<?>> fitting = entries.stream()
                .filter(entry -> entry.payloadClass.isInstance(event) && !entry.type.lacksRoutingKey())
                .toList();
        List<Entry<?>> nearest = fitting.stream()
                .filter(entry -> fitting.stream().noneMatch(other -> other.isNarrowerThan(entry)))
                .toList();
        if (nearest.size() == 1) {
            return nearest.get(0).message(event);
        }
        String name = event.getClass().getName();
        throw new IllegalArgumentException(
                nearest.isEmpty()
                        ? "The outbox has no message type that can send a " + name
                                + ". It needs one whose codec has that"
                                + " payloadClass, and whose name is no pattern unless it has withRoutingKey."
                        : "A " + name + " could be sent as each of "
                                + nearest.stream().map(Entry::type).toList() + ". Choose with type.message(event).");
    }
}

package io.rabbitoutbox.subscription.handle;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.declare.Bindings;
import io.rabbitoutbox.subscription.receive.ReceivedMessage;
import io.rabbitoutbox.text.Text;
import io.rabbitoutbox.topology.Binding;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Refuses a message that would come back with the id of one being handled, since the inbox would drop it. */
record OwnIdCheck(Processor.Setup setup, List<ReceivedMessage> handled) implements Consumer<Message> {
    @Override
    public void accept(Message message) {
        if (!comesBack(message)) {
            return;
        }
        String id = setup.reader().identify(message).id();
        if (id != null && handled.stream().anyMatch(other -> id.equals(other.id()))) {
            throw new IllegalArgumentException("The message would come back to subscription "
                    + Text.quote(setup.subscriber().name())
                    + " with the id that is being handled, and be dropped as a duplicate. To have it handled again,"
                    + " give it a new id with withId(null), or change what idFrom reads. To retry it, throw.");
        }
    }

    /** The broker also routes by the keys in the headers CC and BCC. */
    private boolean comesBack(Message message) {
        Stream<Message> copies = Stream.of("CC", "BCC")
                .flatMap(name -> message.headers().get(name) instanceof List<?> keys ? keys.stream() : Stream.empty())
                .map(key -> message.withDestination(message.exchange(), String.valueOf(key)));
        return reachesQueue(message) || copies.anyMatch(this::reachesQueue);
    }

    private boolean reachesQueue(Message message) {
        if (message.exchange().isEmpty()) {
            return message.routingKey().equals(setup.queue().name());
        }
        boolean byHeaders = false;
        for (Binding binding : setup.queue().bindings()) {
            if (Bindings.matches(binding, binding.exchange().kind(), message)) {
                return true;
            }
            byHeaders |= binding.exchange().name().equals(message.exchange())
                    && !binding.arguments().isEmpty();
        }
        // The queue can have bindings that others made, and the way that a handled message came is one of them.
        return !byHeaders
                && handled.stream()
                        .map(handledMessage -> handledMessage.content().message())
                        .anyMatch(came -> came.exchange().equals(message.exchange())
                                && came.routingKey().equals(message.routingKey()));
    }
}

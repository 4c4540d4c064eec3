package io.rabbitoutbox.relay;

import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.spi.Outgoing;
import io.rabbitoutbox.spi.broker.Publisher;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

class StoppablePublisherTest {
    @Test
    void aPauseStopsItAtOnceAndForGoodSoThatNothingOvertakesTheDroppedMessage() {
        List<String> published = new ArrayList<>();
        Publisher recording = (Publisher) Proxy.newProxyInstance(
                Publisher.class.getClassLoader(),
                new Class<?>[] {Publisher.class},
                (proxy, method, arguments) ->
                        published.add(((Outgoing) arguments[0]).message().routingKey()));
        AtomicBoolean paused = new AtomicBoolean();
        StoppablePublisher publisher = new StoppablePublisher(recording, paused::get);

        for (String when : List.of("before", "during", "after")) {
            paused.set(when.equals("during"));
            publisher.publish(new Outgoing(Message.to("", when, new byte[0]), null), outcome -> {});
        }

        assertThat(published).containsExactly("before");
        assertThat(publisher.isStopped()).isTrue();
    }
}

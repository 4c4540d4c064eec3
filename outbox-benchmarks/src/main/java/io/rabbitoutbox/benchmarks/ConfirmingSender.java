package io.rabbitoutbox.benchmarks;

import com.rabbitmq.client.Channel;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** How a peer publishes one message safely: on the thread's own channel, waiting for the confirm. */
final class ConfirmingSender implements AutoCloseable {
    private final Rig rig;
    private final Channel first;
    private final ThreadLocal<Channel> channels = ThreadLocal.withInitial(this::open);

    ConfirmingSender(Rig rig) throws Exception {
        this.rig = rig;
        first = Queues.open(rig.amqpUri());
    }

    void send(Event event) {
        publish(event);
        awaitConfirms();
    }

    void publish(Event event) {
        try {
            channels.get()
                    .basicPublish(
                            Rig.EXCHANGE, rig.queues.routingKey(event.n()), true, event.properties(), event.payload());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    void awaitConfirms() {
        try {
            channels.get().waitForConfirmsOrDie(TimeUnit.MINUTES.toMillis(1));
        } catch (IOException | InterruptedException | TimeoutException e) {
            throw new IllegalStateException(e);
        }
    }

    private Channel open() {
        try {
            Channel channel = first.getConnection().createChannel();
            channel.confirmSelect();
            return channel;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() throws IOException {
        first.getConnection().close();
    }
}

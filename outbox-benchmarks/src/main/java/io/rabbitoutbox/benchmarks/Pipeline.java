package io.rabbitoutbox.benchmarks;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.NavigableSet;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.zip.GZIPOutputStream;

/** The plain client at its best: one channel with 2,000 confirms in flight. */
final class Pipeline implements AutoCloseable {
    private static final int IN_FLIGHT = 2000;

    private final Channel channel;
    private final NavigableSet<Long> unconfirmed = new ConcurrentSkipListSet<>();
    private final Semaphore room = new Semaphore(IN_FLIGHT);

    Pipeline(String uri) throws Exception {
        channel = Queues.open(uri);
        channel.confirmSelect();
        // A nack keeps its place in the window, so the run fails as stuck.
        channel.addConfirmListener(this::confirmed, (tag, multiple) -> {});
    }

    void publish(String exchange, String routingKey, Event event)
            throws IOException, InterruptedException, TimeoutException {
        publish(exchange, routingKey, event.properties(), event.payload());
    }

    private void publish(String exchange, String routingKey, AMQP.BasicProperties properties, byte[] body)
            throws IOException, InterruptedException, TimeoutException {
        if (!room.tryAcquire(1, TimeUnit.MINUTES)) {
            throw new TimeoutException("The broker confirms nothing");
        }
        unconfirmed.add(channel.getNextPublishSeqNo());
        channel.basicPublish(exchange, routingKey, true, properties, body);
    }

    boolean isConfirmed() {
        return unconfirmed.isEmpty();
    }

    /** Puts all of a run's messages in one queue. */
    static void fill(Rig rig, String queue) throws Exception {
        try (Pipeline pipeline = new Pipeline(rig.settings.text("directAmqp"))) {
            for (int n = 0; n < rig.size; n++) {
                Event event = rig.events.get(n);
                if (rig.settings.is("gzip")) {
                    AMQP.BasicProperties packed =
                            event.properties().builder().contentEncoding("gzip").build();
                    pipeline.publish("", queue, packed, gzip(event.payload()));
                } else {
                    pipeline.publish("", queue, event);
                }
            }
            Progress.await("confirms", pipeline::isConfirmed);
        }
    }

    private static byte[] gzip(byte[] payload) throws IOException {
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (GZIPOutputStream out = new GZIPOutputStream(packed)) {
            out.write(payload);
        }
        return packed.toByteArray();
    }

    private void confirmed(long tag, boolean multiple) {
        Set<Long> tags = unconfirmed.subSet(multiple ? 0 : tag, true, tag, true);
        int count = tags.size();
        tags.clear();
        room.release(count);
    }

    @Override
    public void close() throws IOException {
        channel.getConnection().close();
    }
}

package io.rabbitoutbox.benchmarks;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.TimeoutException;

/** The limit for a drain: the backlog is in no database, and nothing is marked as done. */
final class BrokerAlone implements Producer {
    private final Rig rig;
    private final Pipeline pipeline;
    private int stored;

    BrokerAlone(Rig rig) throws Exception {
        this.rig = rig;
        pipeline = new Pipeline(rig.amqpUri());
    }

    @Override
    public void write(Event event) {
        throw new UnsupportedOperationException("The broker alone has no transactions");
    }

    @Override
    public void store(List<Event> events) {
        stored += events.size();
    }

    @Override
    public void startRelay() {
        new Thread(
                        () -> {
                            try {
                                for (int n = 0; n < stored; n++) {
                                    pipeline.publish(Rig.EXCHANGE, rig.queues.routingKey(n), rig.events.get(n));
                                }
                            } catch (IOException | InterruptedException | TimeoutException e) {
                                throw new IllegalStateException(e);
                            }
                        },
                        "publisher")
                .start();
    }

    @Override
    public boolean isSettled() {
        return pipeline.isConfirmed();
    }

    @Override
    public void close() throws IOException {
        pipeline.close();
    }
}

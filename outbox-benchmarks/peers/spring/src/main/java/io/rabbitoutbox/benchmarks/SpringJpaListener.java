package io.rabbitoutbox.benchmarks;

import io.rabbitoutbox.Codec;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.spring.OutboxListener;
import io.rabbitoutbox.topology.Exchange;
import jakarta.persistence.EntityManager;
import java.io.IOException;
import java.util.function.IntConsumer;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;

/** A listener method through the starter, with the business insert made by JPA. */
final class SpringJpaListener implements Listener {
    static class Orders {
        private final EntityManager entities;
        private final IntConsumer handled;

        Orders(EntityManager entities, IntConsumer handled) {
            this.entities = entities;
            this.handled = handled;
        }

        @Bean
        static MessageType<byte[]> placed() {
            return MessageType.of(Exchange.existing(""), OurListener.QUEUE, Codec.bytes());
        }

        @OutboxListener(OurListener.QUEUE)
        public void place(byte[] payload) {
            int n = Event.numberIn(payload);
            entities.persist(Order.of(n));
            handled.accept(n);
        }
    }

    private final Rig rig;
    private final OurListener topology;
    private ConfigurableApplicationContext context;

    SpringJpaListener(Rig rig) {
        this.rig = rig;
        topology = new OurListener(rig);
    }

    @Override
    public String queue() {
        return topology.queue();
    }

    @Override
    public void start(IntConsumer handled) {
        context = SpringJpa.application(rig)
                .sources(Orders.class)
                .properties(
                        "outbox.subscriptions.defaults.share-transactions=" + rig.settings.is("shared"),
                        "outbox.subscriptions.defaults.concurrency=" + rig.settings.number("concurrency", 4))
                .initializers(starting -> starting.getBeanFactory().registerSingleton("handled", handled))
                .run();
    }

    @Override
    public void close() throws IOException {
        context.close();
        topology.close();
    }
}

package io.rabbitoutbox.systemtests.contained;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.rabbitmq.client.DefaultConsumer;
import io.rabbitoutbox.Codec;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import io.rabbitoutbox.topology.WorkQueue;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The health of an ordered subscription's instance that is not its queue's single active consumer. */
class ActiveConsumerTest {
    private static final Duration THRESHOLD = ofSeconds(4);

    @AutoClose
    private final PlainClient client = new PlainClient();

    @AutoClose
    private final Service service = new Service(Engine.POSTGRES);

    private final String queue = Service.unique("s");
    private final CountDownLatch mayHandle = new CountDownLatch(1);

    @Test
    void itIsDownWhileTheActiveConsumerIsNoInstance() throws Exception {
        service.rabbit.ports().declare(WorkQueue.quorum(queue), true);
        Subscription standby;
        try (PlainClient stuck = new PlainClient()) {
            stuck.channel.basicQos(1);
            stuck.channel.basicConsume(queue, false, new DefaultConsumer(stuck.channel));
            standby = start(service);
            publishThree();

            Service.eventually()
                    .untilAsserted(() -> assertThat(standby.health().problems())
                            .singleElement()
                            .asString()
                            .contains("single active consumer"));
        }
        mayHandle.countDown();

        Service.eventually()
                .until(() -> service.count("handled") == 3 && standby.health().isUp());
    }

    @Test
    void itStaysUpWhileAnotherInstanceWorksOnABacklog() throws Exception {
        start(service);
        Subscription standby = start(service.twin());
        publishThree();
        try {
            Service.eventually()
                    .during(THRESHOLD.plusSeconds(1))
                    .until(() -> client.depth(queue) == 2 && standby.health().isUp());
        } finally {
            mayHandle.countDown();
        }
    }

    private Subscription start(Service instance) {
        return instance.start(instance.subscription(queue)
                .ordered()
                .prefetch(1)
                .stallThreshold(THRESHOLD)
                .onAny(Codec.text(), (delivery, transaction) -> mayHandle.await()));
    }

    private void publishThree() throws Exception {
        for (int n = 0; n < 3; n++) {
            client.publish("", queue, PlainClient.withId("m" + n), "");
        }
    }
}

package io.rabbitoutbox.amqp;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.impl.AMQImpl;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class RungWatchTest {
    private final List<String> consumed = new CopyOnWriteArrayList<>();

    private final Channel channel = (Channel) Proxy.newProxyInstance(
            Channel.class.getClassLoader(), new Class<?>[] {Channel.class}, (proxy, method, arguments) -> {
                if (method.getName().equals("basicConsume")) {
                    consumed.add((String) arguments[0]);
                }
                return null;
            });

    @Test
    void aNewProcessRestartsAStillRungOnceWithoutWaitingForItsDelay() throws IOException {
        RungWatch watch = new RungWatch();
        check(watch);
        assertThat(consumed).isEmpty();

        await().until(() -> {
            check(watch);
            return !consumed.isEmpty();
        });
        check(watch);

        assertThat(consumed).containsExactly("still");
    }

    private void check(RungWatch watch) throws IOException {
        watch.check(channel, new AMQImpl.Queue.DeclareOk("empty", 0, 0), Duration.ofDays(1));
        watch.check(channel, new AMQImpl.Queue.DeclareOk("still", 3, 0), Duration.ofDays(1));
    }
}

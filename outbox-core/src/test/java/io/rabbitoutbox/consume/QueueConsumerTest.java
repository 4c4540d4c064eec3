package io.rabbitoutbox.consume;

import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.runtime.Deadline;
import io.rabbitoutbox.runtime.ThreadScheduler;
import io.rabbitoutbox.spi.Source;
import io.rabbitoutbox.spi.broker.BrokerPorts;
import io.rabbitoutbox.spi.broker.Receiver;
import io.rabbitoutbox.spi.broker.Scheduler;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class QueueConsumerTest {
    private final AtomicLong skipped = new AtomicLong();
    private final AtomicInteger opened = new AtomicInteger();
    private final AtomicInteger closed = new AtomicInteger();

    /** An expires policy would otherwise delete the queue during a long pause. */
    @Test
    void stoppedConsumerUsesItsQueueForAMomentEveryFiveMinutes() {
        Scheduler clock = fake(
                Scheduler.class,
                (proxy, method, arguments) -> method.getName().equals("nanoTime")
                        ? System.nanoTime() + skipped.get()
                        : method.invoke(ThreadScheduler.SHARED, arguments));
        BrokerPorts broker = fake(
                BrokerPorts.class,
                (proxy, method, arguments) -> method.getName().equals("scheduler") ? clock : receiver());
        QueueConsumer consumer = new QueueConsumer(
                new QueueConsumer.Owner("test", broker, () -> true, () -> {}, () -> true),
                new Source(Source.Kind.WORK, "queue"),
                new Prefetch(10),
                QueueConsumer.Opener.PLAIN,
                incoming -> {});
        consumer.start();
        assertThat(Deadline.after(ofSeconds(30)).await(consumer::isOpen)).isTrue();
        assertThat(opened).hasValue(0);

        skipped.set(ofMinutes(5).toNanos());
        consumer.wake();

        assertThat(Deadline.after(ofSeconds(30)).await(() -> closed.get() == 1)).isTrue();
        consumer.close(Deadline.after(ofSeconds(30)));
        assertThat(opened).hasValue(1);
    }

    private Receiver receiver() {
        opened.incrementAndGet();
        return fake(Receiver.class, (proxy, method, arguments) -> {
            closed.addAndGet(method.getName().equals("close") ? 1 : 0);
            return true;
        });
    }

    private static <T> T fake(Class<T> type, InvocationHandler calls) {
        return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, calls));
    }
}

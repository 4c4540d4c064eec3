package io.rabbitoutbox.consume;

import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.runtime.MemoryBudget;
import io.rabbitoutbox.runtime.ThreadScheduler;
import io.rabbitoutbox.spi.broker.Incoming;
import io.rabbitoutbox.spi.broker.Scheduler;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

/** A consumer whose deliveries have filled its part of the memory budget, and whose handler is slow. */
class DeliveriesTest {
    private static final Message LARGE = Message.to("", "q", new byte[1 << 20]);

    private final AtomicLong now = new AtomicLong();
    private final List<Runnable> acks = new ArrayList<>();

    @Test
    void withAFixedCountItOpensAgainOnlyWhenMoreWouldFit() {
        Deliveries deliveries = overflowing(Prefetch.fixed(Integer.MAX_VALUE));
        try {
            waitAMinute();
            assertThat(deliveries.mustReopen()).isFalse();

            acks.subList(1, acks.size()).forEach(Runnable::run);
            assertThat(deliveries.mustReopen()).isFalse();
            waitAMinute();
            assertThat(deliveries.mustReopen()).isTrue();
        } finally {
            deliveries.close();
        }
    }

    @Test
    void withALowerCountItOpensAgainEvenIfNothingWasAcked() {
        Deliveries deliveries = overflowing(new Prefetch(Integer.MAX_VALUE));
        try {
            waitAMinute();
            assertThat(deliveries.mustReopen()).isTrue();
        } finally {
            deliveries.close();
        }
    }

    private void waitAMinute() {
        now.addAndGet(Duration.ofMinutes(1).toNanos());
    }

    private Deliveries overflowing(Prefetch prefetch) {
        Scheduler clock = (Scheduler) Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {Scheduler.class},
                (proxy, method, arguments) -> method.getName().equals("nanoTime")
                        ? now.get()
                        : method.invoke(ThreadScheduler.SHARED, arguments));
        Deliveries deliveries = new Deliveries(clock, "test", prefetch, incoming -> {}, () -> {}, () -> false);
        for (long n = MemoryBudget.PROCESS.available() / LARGE.payload().length; n >= 0; n--) {
            deliveries.accept(new Large());
        }
        assertThat(deliveries.isFull(Integer.MAX_VALUE)).isTrue();
        return deliveries;
    }

    private final class Large implements Incoming {
        @Override
        public Message message() {
            return LARGE;
        }

        @Override
        public int failures() {
            return 0;
        }

        @Override
        public boolean suspect() {
            return false;
        }

        @Override
        public ParkCause deathCause() {
            return ParkCause.DEAD_LETTERED;
        }

        @Override
        public boolean isLive() {
            return true;
        }

        @Override
        public void ack() {}

        @Override
        public void whenAcked(Runnable action) {
            acks.add(action);
        }
    }
}

package io.rabbitoutbox.subscription.retry;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.spi.broker.Scheduler;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

/** The breaker of an instance that gets nothing to probe with, as the standby of an ordered subscription does. */
class CircuitBreakerTest {
    private static final List<Duration> LADDER = List.of(ofSeconds(1), ofSeconds(10));

    private final AtomicLong now = new AtomicLong();
    private final Scheduler clock = (Scheduler) Proxy.newProxyInstance(
            getClass().getClassLoader(), new Class<?>[] {Scheduler.class}, (proxy, method, arguments) -> now.get());
    private final CircuitBreaker breaker =
            new CircuitBreaker("test", new CircuitBreaker.Settings(2, ofSeconds(10)), clock, () -> {});

    @Test
    void failureSoonAfterItHasOpenedIsPartOfTheOutage() {
        openAndFindNothingFor(60);

        assertThat(breaker.failed(1, LADDER)).contains(ofSeconds(10));
        assertThat(breaker.isOpen()).isTrue();
    }

    @Test
    void oneBadMessageLongAfterwardsClimbsItsLadder() {
        openAndFindNothingFor(3600);

        assertThat(breaker.failed(1, LADDER)).isEmpty();
        assertThat(breaker.isOpen()).isFalse();
    }

    private void openAndFindNothingFor(int seconds) {
        breaker.failed(1, LADDER);
        breaker.failed(1, LADDER);
        assertThat(breaker.isOpen()).isTrue();
        for (int second = 0; second < seconds; second++) {
            now.addAndGet(ofSeconds(1).toNanos());
            breaker.polled(false, true);
        }
        assertThat(breaker.isOpen()).isFalse();
    }
}

package io.rabbitoutbox.runtime;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.URL;
import java.net.URLClassLoader;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LoopTest {
    private final List<Loop> loops = new ArrayList<>();

    @AfterEach
    void stop() {
        loops.forEach(loop -> loop.stop(Deadline.after(ofSeconds(10))));
    }

    @ParameterizedTest
    @ValueSource(longs = {Loop.UNTIL_WOKEN, 3_600_000_000_000L})
    void noWakeUpIsLostAndPassesNeverOverlap(long wait) {
        AtomicInteger asked = new AtomicInteger();
        AtomicInteger seen = new AtomicInteger();
        AtomicInteger inside = new AtomicInteger();
        AtomicBoolean overlapped = new AtomicBoolean();
        Loop loop = start(() -> {
            overlapped.compareAndSet(false, inside.incrementAndGet() > 1);
            seen.set(asked.get());
            LockSupport.parkNanos(1);
            inside.decrementAndGet();
            return wait;
        });
        Deadline deadline = Deadline.after(ofSeconds(60));

        for (int i = 1; i <= 1000; i++) {
            asked.set(i);
            loop.wake();
            while (seen.get() < i && !deadline.hasPassed()) {
                LockSupport.parkNanos(1);
            }
            assertThat(seen).hasValue(i);
        }

        assertThat(overlapped).isFalse();
    }

    @Test
    void stepsThatBlockHoldUpNoOtherAndAreNotInterrupted() {
        CountDownLatch release = new CountDownLatch(1);
        AtomicInteger blocked = new AtomicInteger();
        AtomicInteger finished = new AtomicInteger();
        for (int i = 0; i < 50; i++) {
            start(() -> {
                blocked.incrementAndGet();
                release.await();
                finished.incrementAndGet();
                return Loop.UNTIL_WOKEN;
            });
        }
        eventually(() -> blocked.get() == 50);
        loops.forEach(loop -> loop.stop(Deadline.after(Duration.ZERO)));
        AtomicInteger beats = new AtomicInteger();

        start(() -> beats.incrementAndGet() < 3 ? 30_000_000 : Loop.UNTIL_WOKEN);

        eventually(() -> beats.get() == 3);
        release.countDown();
        eventually(() -> finished.get() == 50);
    }

    @Test
    void aBusyLoopKeepsItsThread() {
        List<Thread> threads = new CopyOnWriteArrayList<>();

        start(() -> threads.add(Thread.currentThread()) && threads.size() < 50 ? 200_000 : Loop.UNTIL_WOKEN);

        eventually(() -> threads.size() == 50);
        assertThat(threads).containsOnly(threads.get(0));
    }

    @Test
    void aFailingLoopBacksOffHoweverOftenItIsWoken() {
        List<Long> times = new CopyOnWriteArrayList<>();
        Loop loop = start(() -> {
            if (times.add(System.nanoTime()) && times.size() == 1) {
                throw new StackOverflowError();
            }
            return Loop.UNTIL_WOKEN;
        });

        eventually(() -> {
            loop.wake();
            return times.size() > 1 && loop.failure().isEmpty();
        });

        assertThat(times.get(1) - times.get(0)).isGreaterThanOrEqualTo(40_000_000);
    }

    @Test
    void aStepSeesTheClassLoaderOfTheThreadThatMadeItsLoop() throws Exception {
        AtomicReference<ClassLoader> seen = new AtomicReference<>();
        ClassLoader before = Thread.currentThread().getContextClassLoader();
        try (URLClassLoader application = new URLClassLoader(new URL[0], before)) {
            Thread.currentThread().setContextClassLoader(application);
            start(() -> {
                seen.set(Thread.currentThread().getContextClassLoader());
                return 30_000_000;
            });
            Thread.currentThread().setContextClassLoader(before);
            eventually(() -> seen.getAndSet(null) != null);

            eventually(() -> application.equals(seen.get()));
        }
    }

    private Loop start(Loop.Step step) {
        Loop loop = new Loop("outbox-test", step);
        loops.add(loop);
        loop.start();
        return loop;
    }

    private static void eventually(BooleanSupplier condition) {
        assertThat(Deadline.after(ofSeconds(30)).await(condition)).isTrue();
    }
}

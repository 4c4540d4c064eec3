package io.rabbitoutbox.servers;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class JavaProcessTest {
    static final class Ticker {
        private Ticker() {}

        public static void main(String[] arguments) throws InterruptedException {
            while (true) {
                System.out.println(ProcessHandle.current().pid());
                Thread.sleep(10);
            }
        }
    }

    @Test
    void standsStillWhileFrozenAndEndsWhenClosed() {
        ProcessHandle handle;
        try (JavaProcess process = JavaProcess.start(Ticker.class, List.of(), Map.of())) {
            await().atMost(ofSeconds(60)).until(() -> process.output().contains("\n"));
            long pid = Long.parseLong(process.output().lines().findFirst().orElseThrow());
            handle = ProcessHandle.of(pid).orElseThrow();
            AtomicInteger seen = new AtomicInteger();

            try (Fault frozen = process.freeze()) {
                await().during(ofMillis(500)).until(() -> {
                    int length = process.output().length();
                    return seen.getAndSet(length) == length;
                });
                assertThat(process.exitStatus()).isEmpty();
            }

            await().until(() -> process.output().length() > seen.get());
            process.freeze();
        }
        await().until(() -> !handle.isAlive());
    }
}

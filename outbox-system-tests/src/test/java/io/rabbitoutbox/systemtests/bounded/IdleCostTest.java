package io.rabbitoutbox.systemtests.bounded;

import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.Codec;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Service;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.Statement;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

/** What subscriptions cost while they have nothing to do. It runs alone, since the whole process shares its threads. */
@Isolated
class IdleCostTest {
    private static final int SECONDS = 3;

    private final AtomicInteger statements = new AtomicInteger();

    @Test
    void fiftySubscriptionsTakeFortyThreadsAndFifteenStatementsASecond() {
        try (Service service = new Service(Engine.POSTGRES)) {
            Set<Thread> before = Thread.getAllStackTraces().keySet();
            JdbcStore store = JdbcStore.of((DataSource) counting(DataSource.class, service.pool));
            List<Subscription> subscriptions = IntStream.range(0, 50)
                    .mapToObj(i -> Subscription.builder(Service.unique("idle"), store, service.rabbit)
                            .onAny(Codec.bytes(), (delivery, transaction) -> {})
                            .retryDelays()
                            .build())
                    .map(subscription -> service.own(subscription).start())
                    .toList();
            subscriptions.forEach(subscription -> subscription.awaitReady(Service.TIMEOUT.multipliedBy(2)));

            // The threads that the start needed take a few seconds to end.
            Service.eventually().untilAsserted(() -> {
                statements.set(0);
                for (int tenth = 0; tenth < 10 * SECONDS; tenth++) {
                    assertThat(threadsSince(before)).hasSizeLessThanOrEqualTo(40);
                    Thread.sleep(100);
                }
            });

            int counted = statements.get();
            System.out.printf(
                    "50 idle subscriptions: %d statements in %d s, threads %s%n",
                    counted, SECONDS, threadsSince(before));
            assertThat(counted).isBetween(1, 15 * SECONDS);
            assertThat(subscriptions)
                    .allMatch(subscription -> subscription.health().isUp());
        }
    }

    /** The library's threads count even if an earlier test started them. */
    private static List<String> threadsSince(Set<Thread> before) {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> !before.contains(thread) || thread.getName().startsWith("outbox-"))
                .map(Thread::getName)
                .sorted()
                .toList();
    }

    private Object counting(Class<?> type, Object target) {
        return Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {type}, (proxy, method, arguments) -> {
                    if (method.getName().startsWith("execute")
                            || method.getName().equals("commit")) {
                        statements.incrementAndGet();
                    }
                    try {
                        Object result = method.invoke(target, arguments);
                        return result instanceof Connection || result instanceof Statement
                                ? counting(method.getReturnType(), result)
                                : result;
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                });
    }
}

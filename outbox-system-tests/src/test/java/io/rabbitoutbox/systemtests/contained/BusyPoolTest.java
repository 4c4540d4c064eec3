package io.rabbitoutbox.systemtests.contained;

import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Messages;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import java.sql.Connection;
import java.sql.SQLTransientConnectionException;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A relay that shares its pool with an application that exhausts it. {@code -Dbacklog} sets the messages to wait for. */
class BusyPoolTest {
    private static final int MESSAGES = Math.min(3500, Integer.getInteger("backlog", 600));
    private static final Engine ENGINE = Engine.valueOf(System.getProperty("engine", "POSTGRES"));

    @Test
    void itKeepsRelayingWhileEachConnectionTakesTwoSecondsAndHealthNamesThePool() throws Exception {
        try (Service service = new Service(ENGINE, pool -> {
                    pool.setMaximumPoolSize(10);
                    pool.setConnectionTimeout(30_000);
                });
                PlainClient client = new PlainClient()) {
            String queue = client.queue();
            List<PlainClient.Got> got = client.listen(queue);
            Relay relay = service.start(service.relay());
            AtomicBoolean busy = new AtomicBoolean(true);
            AtomicInteger committed = new AtomicInteger();
            List<Thread> requests = Stream.generate(() -> new Thread(() -> {
                        while (busy.get()) {
                            request(service, queue, busy, committed);
                        }
                    }))
                    .limit(200)
                    .toList();

            requests.forEach(Thread::start);
            try {
                Service.eventually().atMost(Service.TIMEOUT.multipliedBy(2)).until(() -> got.size() >= MESSAGES);
                System.out.printf("%s: %d committed, %d published%n", ENGINE, committed.get(), got.size());
                Service.eventually()
                        .untilAsserted(() -> assertThat(relay.health().problems())
                                .singleElement()
                                .asString()
                                .contains("pool is exhausted"));
            } finally {
                busy.set(false);
                for (Thread request : requests) {
                    request.join();
                }
            }

            Service.eventually().until(() -> got.size() >= committed.get());
        }
    }

    private static void request(Service service, String queue, AtomicBoolean busy, AtomicInteger committed) {
        try {
            service.commit(connection -> {
                if (busy.get()) {
                    service.outbox.enqueue(connection, Messages.toQueue(queue, ""));
                    Thread.sleep(100);
                    committed.incrementAndGet();
                }
            });
        } catch (IllegalStateException e) {
            // The pool is not quite fair, so a request can time out. Uncaught, that would fail any test that is
            // waiting.
            assertThat(e).hasCauseInstanceOf(SQLTransientConnectionException.class);
        }
    }

    @Test
    void aPoolThatGivesNoConnectionIsNamedUntilItDoes() throws Exception {
        try (Service service = new Service(Engine.H2, pool -> {
            pool.setMaximumPoolSize(2);
            pool.setConnectionTimeout(1000);
        })) {
            Relay relay = service.start(service.relay());

            try (Connection first = service.begin();
                    Connection second = service.begin()) {
                Service.eventually().until(() -> !relay.health().isUp());
                assertThat(relay.health().problems()).allMatch(problem -> problem.contains("connection pool"));
            }

            Service.eventually().until(() -> relay.health().isUp());
        }
    }
}

package io.rabbitoutbox.systemtests.contained;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.Codec;
import io.rabbitoutbox.Interceptor;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import io.rabbitoutbox.systemtests.support.Tenants;
import io.rabbitoutbox.topology.WorkQueue;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** What interceptors do with real threads and outages. The test kit's tests have the rest. */
class InterceptorTest {
    @AutoClose
    private final PlainClient client = new PlainClient();

    @AutoClose
    private final Service service = new Service(Engine.POSTGRES);

    private final List<String> handled = new CopyOnWriteArrayList<>();

    @Test
    void theTimeLimitEndsAnInterceptorThatHangsAndOthersRunOnTheHandlersThread() throws Exception {
        CompletableFuture<Void> release = new CompletableFuture<>();
        CompletableFuture<Exception> late = new CompletableFuture<>();
        String queue = start(new Interceptor() {
            @Override
            public void aroundTransaction(Handling handling) throws Exception {
                if (!"hangs".equals(handling.header("tenant"))) {
                    handling.proceed();
                    return;
                }
                release.join();
                try {
                    handling.proceed();
                } catch (Exception e) {
                    late.complete(e);
                }
            }
        });

        send(queue, "hangs");
        send(queue, "b");

        assertThat(service.awaitParked(1).get(0).error()).contains("time limit");
        release.complete(null);
        assertThat(late).succeedsWithin(Service.TIMEOUT);
        Service.eventually().untilAsserted(() -> assertThat(handled).containsExactly("b"));
    }

    @Test
    void anInterceptorThatFailsWhileTheDatabaseDoesSpendsNoAttempt() throws Exception {
        List<String> lookUps = new CopyOnWriteArrayList<>();
        String queue = start(new Interceptor() {
            @Override
            public void aroundTransaction(Handling handling) throws Exception {
                lookUps.add(handling.header("tenant"));
                service.rows("outbox_inbox");
                handling.proceed();
            }
        });
        service.execute("ALTER TABLE outbox_inbox RENAME TO away");

        send(queue, "a");
        Service.eventually().until(() -> lookUps.size() > 3);
        service.execute("ALTER TABLE away RENAME TO outbox_inbox");

        Service.eventually().untilAsserted(() -> assertThat(handled).containsExactly("a"));
        assertThat(service.parked()).isEmpty();
    }

    private String start(Interceptor inner) throws Exception {
        JdbcStore store = new Tenants().store(service.pool).interceptor(inner).build();
        String queue = client.queue();
        service.start(Subscription.builder(queue, store, service.rabbit)
                .queue(WorkQueue.existing(queue))
                .retryDelays()
                .handlerTimeout(ofMillis(1500))
                .onAny(Codec.text(), (delivery, transaction) -> handled.add(Tenants.current())));
        return queue;
    }

    private void send(String queue, String tenant) throws Exception {
        client.publish("", queue, PlainClient.withId(tenant).headers(Map.of("tenant", tenant)), "");
    }
}

package io.rabbitoutbox.systemtests.bounded;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.subscription.Inbox;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Messages;
import io.rabbitoutbox.systemtests.support.Service;
import io.rabbitoutbox.systemtests.support.Watched;
import java.lang.ref.WeakReference;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;

/** An inbox that is dropped without being closed. */
class UnclosedInboxTest {
    /** Background work that went on would keep its store's data source from being collected. */
    @Test
    void leavesNoBackgroundWorkBehind() {
        try (Service service = new Service(Engine.H2)) {
            WeakReference<DataSource> used = useAndDrop(service);

            Service.eventually().pollInterval(ofSeconds(1)).until(() -> {
                System.gc();
                return used.get() == null;
            });
            assertThat(service.rows("outbox_inbox")).isEqualTo(20);
        }
    }

    private static WeakReference<DataSource> useAndDrop(Service service) {
        // A purge that fails is tried again soon, so the test need not wait for the next regular one.
        DataSource pool = Watched.pool(service.pool, sql -> sql, method -> {
            if (method.equals("prepareStatement")
                    && Thread.currentThread().getName().endsWith("-inbox-purge")) {
                throw new SQLException("planned");
            }
        });
        JdbcStore store = JdbcStore.builder(pool).meterRegistry(service.meters).build();
        for (String id : Messages.labels("id", 20)) {
            service.commit(transaction -> Inbox.of("webhook", store).runOnce(transaction, id, () -> {}));
        }
        return new WeakReference<>(pool);
    }
}

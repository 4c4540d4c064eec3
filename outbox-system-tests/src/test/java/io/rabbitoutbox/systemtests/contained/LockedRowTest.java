package io.rabbitoutbox.systemtests.contained;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.systemtests.support.Engine;
import io.rabbitoutbox.systemtests.support.Messages;
import io.rabbitoutbox.systemtests.support.PlainClient;
import io.rabbitoutbox.systemtests.support.Service;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Someone has locked rows of the outbox and does not commit. */
class LockedRowTest {
    /** Less than a statement's network timeout, after which a blocked relay would get a turn by chance. */
    private static final Duration SOON = Duration.ofSeconds(25);

    private static final Message TYPO = Message.to("typo", "", new byte[0]);

    @AutoClose
    private final PlainClient client = new PlainClient();

    @ParameterizedTest
    @EnumSource(names = {"H2", "POSTGRES", "MARIADB", "MYSQL"})
    void aLockedRowThatIsDueToBeParkedHoldsOnlyItsKey(Engine engine) throws Exception {
        try (Service service = new Service(engine);
                Connection operator = service.begin()) {
            String queue = client.queue();
            List<PlainClient.Got> got = client.listen(queue);
            service.enqueue(
                    TYPO.withOrderingKey("k"), Messages.toQueue(queue, "behind").withOrderingKey("k"));
            try (Relay first = service.start(service.relay().retryDelays(Duration.ofHours(1)))) {
                Service.eventually().until(() -> service.rows("outbox_relay_hold") == 1);
            }
            lock(operator, "exchange = 'typo'");
            service.execute("UPDATE outbox_relay_hold SET due_at = created_at");
            Relay relay = service.start(service.relay().retryDelays(ofMillis(10)));
            Service.eventually().until(() -> service.count("rejected") >= 2);

            sendOneByOne(service, queue, got);
            Service.eventually().until(() -> relay.health().isUp());
            assertThat(PlainClient.texts(got)).doesNotContain("behind");

            operator.commit();
            Service.eventually().until(() -> PlainClient.texts(got).contains("behind"));
            service.awaitEmptyOutbox();
            assertThat(service.parked()).isEmpty();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRES", "MARIADB"})
    void lockedFreshRowsKeepTheirKeysOrderAndAConfirmedOneIsNotSentAgain(Engine engine) throws Exception {
        try (Service service = new Service(engine);
                Connection operator = service.begin()) {
            String queue = client.queue();
            List<PlainClient.Got> got = client.listen(queue);
            service.enqueue(
                    Messages.toQueue(queue, "locked").withId("locked").withOrderingKey("k"),
                    TYPO.withOrderingKey("k"),
                    Messages.toQueue(queue, "behind").withOrderingKey("k"));
            lock(operator, "exchange = 'typo' OR message_id = 'locked'");
            service.start(service.relay().retryDelays(ofMillis(10)));
            Service.eventually().until(() -> service.count("rejected") >= 1);

            sendOneByOne(service, queue, got);
            service.enqueue(Messages.toQueue(queue, "behind too").withOrderingKey("k"));
            sendOneByOne(service, queue, got);
            assertThat(PlainClient.texts(got)).contains("locked").doesNotContain("behind", "behind too");
            List<String> sent = Messages.firstArrivals(PlainClient.texts(got), "");
            got.clear();

            operator.rollback();
            service.awaitParked(1);
            service.parking.discard(ParkedFilter.all());
            service.awaitEmptyOutbox();
            Service.eventually()
                    .untilAsserted(() -> assertThat(PlainClient.texts(got))
                            .containsExactly("behind", "behind too")
                            .doesNotContainAnyElementsOf(sent));
        }
    }

    /** At its default isolation level, InnoDB locks every row that the statement has looked at. */
    @ParameterizedTest
    @EnumSource(names = "MARIADB")
    void aBacklogThatIsLockedAsAWholeIsSentOnce(Engine engine) throws Exception {
        try (Service service = new Service(engine);
                Connection operator = service.begin()) {
            String queue = client.queue();
            List<PlainClient.Got> got = client.listen(queue);
            service.enqueue(Messages.numbered(6000, n -> Messages.toQueue(queue, "m" + n)));
            Service.execute(operator, "DELETE FROM outbox_message WHERE exchange = 'typo'");

            service.start(service.relay());

            Service.eventually()
                    .atMost(SOON)
                    .until(() -> Set.copyOf(PlainClient.texts(got)).size() == 6000);
            operator.rollback();
            service.awaitEmptyOutbox();
            assertThat(got).hasSize(6000);
        }
    }

    /** At a higher level InnoDB would also lock the writers out. */
    private static void lock(Connection operator, String condition) throws SQLException {
        operator.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
        Service.execute(operator, "DELETE FROM outbox_message WHERE " + condition);
    }

    /** Each waits until the one before is deleted, so that the relay must get past the lock. */
    private static void sendOneByOne(Service service, String queue, List<PlainClient.Got> got) {
        for (int n = 0; n < 3; n++) {
            String id = Service.unique("other");
            service.enqueue(Messages.toQueue(queue, id).withId(id));
            Service.eventually()
                    .atMost(SOON)
                    .until(() -> PlainClient.texts(got).contains(id)
                            && service.rows("outbox_message WHERE message_id = '" + id + "'") == 0);
        }
    }
}

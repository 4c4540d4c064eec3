package io.rabbitoutbox.example;

import static io.rabbitoutbox.example.FirstService.JOINED;
import static io.rabbitoutbox.example.FirstService.MEMBERS;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import io.rabbitoutbox.Broker;
import io.rabbitoutbox.Codec;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.Outbox;
import io.rabbitoutbox.example.FirstService.Joined;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.parking.ParkedMessage;
import io.rabbitoutbox.parking.Parking;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.servers.Database;
import io.rabbitoutbox.servers.Servers;
import io.rabbitoutbox.subscription.Handler;
import io.rabbitoutbox.subscription.Inbox;
import io.rabbitoutbox.subscription.RequestRefused;
import io.rabbitoutbox.subscription.RetryLater;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.testkit.OutboxTestKit;
import io.rabbitoutbox.topology.Exchange;
import java.io.IOException;
import java.net.http.HttpHeaders;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jdbi.v3.core.Jdbi;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Runs the plain Java and the SQL that the guides quote, and checks what they say of it. */
class GuidesTest {
    private static final Joined ADA = new Joined("m-17", "Ada");

    private final Database database = Database.h2();
    private final HikariDataSource pool = Pools.of(database);
    private final JdbcStore store = JdbcStore.of(pool).migrateWithoutFlyway();
    private final Outbox outbox = Outbox.of(store);
    private final OutboxTestKit kit = OutboxTestKit.create();
    private final Broker broker = kit.broker();
    private final List<String> seen = new ArrayList<>();
    private Connection transaction;

    record Receipt(String id) {}

    @BeforeEach
    void createTables() throws Exception {
        transaction = pool.getConnection();
        execute(transaction, Manual.firstSqlOf("getting-started.md"));
        transaction.setAutoCommit(false);
    }

    @AfterEach
    void dropDatabase() throws Exception {
        transaction.close();
        pool.close();
        database.close();
    }

    @Test
    void theFirstServiceOpensAnAccount() throws Exception {
        Runnable stop = FirstService.start(pool, Servers.rabbit().uri());
        try {
            await().atMost(ofSeconds(30)).until(() -> accounts().equals(List.of("m-17")));
        } finally {
            stop.run();
        }
    }

    @Test
    void aFailedMessageHoldsItsOwnKeyAlone() throws Exception {
        Handler<Joined> handler = (delivery, connection) -> {
            if (delivery.payload().equals(ADA) && delivery.attempt() == 1) {
                throw new IOException("away");
            }
            seen.add(delivery.payload().name());
        };
        Subscription accounts = Subscription.builder("accounts", store, broker)
                .on(JOINED, handler)
                .ordered()
                .build();
        accounts.start();
        startRelay(MEMBERS);
        for (Joined event : List.of(ADA, new Joined("m-17", "Ada again"), new Joined("m-18", "Bob"))) {
            outbox.enqueue(transaction, JOINED.message(event).withOrderingKey(event.memberId()));
        }
        transaction.commit();

        kit.allowFailures(IOException.class).advance(ofMinutes(1));
        assertThat(seen).containsExactly("Bob", "Ada", "Ada again");
    }

    @Test
    void aWriterThatTimesOutOnAKeyRunsAgain() throws Exception {
        AtomicInteger runs = new AtomicInteger();
        try (Connection rival = pool.getConnection()) {
            rival.setAutoCommit(false);
            enqueuePayload(rival);
            execute(transaction, "SET LOCK_TIMEOUT 50");
            commitWithRetries(() -> {
                if (runs.incrementAndGet() == 2) {
                    rival.commit();
                }
                enqueuePayload(transaction);
            });
        }

        assertThat(runs).hasValue(2);
        assertThat(kit.watch(store).enqueued(JOINED)).containsExactly(ADA, ADA);
    }

    @Test
    void theExceptionChoosesTheDelaysAndAReplayTakesOnlyTheExhausted() {
        AtomicBoolean away = new AtomicBoolean(true);
        Handler<Joined> handler = (delivery, connection) -> {
            if (!delivery.payload().equals(ADA)) {
                throw new IllegalArgumentException("unknown");
            } else if (away.get()) {
                throw new IOException("away");
            }
            FirstService.openAccount(delivery, connection);
        };
        Subscription accounts = Subscription.builder("accounts", store, broker)
                .on(JOINED, handler)
                .retryDelays(ofSeconds(5), ofMinutes(1))
                .retryOn(IOException.class, ofMinutes(1), ofMinutes(10), ofMinutes(60))
                .parkOn(IllegalArgumentException.class)
                .build();
        accounts.start();
        kit.allowFailures(IOException.class).allowFailures(IllegalArgumentException.class);
        kit.deliver("accounts", JOINED.message(ADA));
        kit.deliver("accounts", JOINED.message(new Joined("m-18", "Bob")));

        kit.advance(ofMinutes(70));
        assertThat(kit.parked()).extracting(ParkedMessage::cause).containsExactly(ParkCause.PERMANENT);
        kit.advance(ofMinutes(1));
        assertThat(kit.parked()).hasSize(2);

        away.set(false);
        ParkedFilter failed = ParkedFilter.all().withSubscription("accounts").withCause(ParkCause.EXHAUSTED);
        Parking.of(store).replay(failed);
        kit.flush();
        assertThat(accounts()).containsExactly("m-17");
        assertThat(kit.parked()).hasSize(1);
    }

    @Test
    void aHandlerWaitsAsLongAsRetryAfterSays() {
        HttpHeaders headers = HttpHeaders.of(Map.of("Retry-After", List.of("600")), (name, value) -> true);
        subscribe(JOINED, (delivery, connection) -> {
            int status = delivery.attempt() == 1 ? 429 : 200;
            if (status == 429) {
                long seconds = headers.firstValueAsLong("Retry-After").orElse(60);
                throw new RetryLater(ofSeconds(seconds), "The mail service is busy");
            }
            FirstService.openAccount(delivery, connection);
        });
        kit.allowFailures(RetryLater.class).deliver("accounts", JOINED.message(ADA));

        kit.advance(ofMinutes(9));
        assertThat(accounts()).isEmpty();
        kit.advance(ofMinutes(1));
        assertThat(accounts()).containsExactly("m-17");
    }

    @Test
    void aDelayedMessageArrivesUnlessItIsCancelled() throws Exception {
        subscribe(JOINED, FirstService::openAccount);
        startRelay(MEMBERS);
        schedule(ADA);
        String id = schedule(new Joined("m-18", "Bob"));
        kit.advance(ofDays(2));
        assertThat(accounts()).isEmpty();

        boolean cancelled = outbox.cancel(transaction, id);
        transaction.commit();
        kit.advance(ofDays(1));
        assertThat(cancelled).isTrue();
        assertThat(accounts()).containsExactly("m-17");
    }

    @Test
    void aListedDelayNeedsNoRelayOnceItIsPublished() throws Exception {
        Exchange reminders = Exchange.topic("reminders").withDelays(ofMinutes(30));
        MessageType<String> remind = MessageType.of(reminders, "remind", Codec.text());
        outbox.enqueue(transaction, remind.message("m-17").withDelay(ofMinutes(30)));
        transaction.commit();
        subscribe(remind, (delivery, connection) -> seen.add(delivery.payload()));
        Relay relay = startRelay(reminders);
        kit.advance(ofMinutes(29));
        assertThat(seen).isEmpty();

        relay.close();
        kit.advance(ofMinutes(1));
        assertThat(seen).containsExactly("m-17");
    }

    @Test
    void aRepeatedRequestGetsTheFirstReceipt() throws Exception {
        Inbox payments = Inbox.of("payments", store);
        Codec<Receipt> receipts = Codec.json(Receipt.class);
        try (payments) {
            Receipt first = pay(payments, receipts, "ada", "k1", new byte[] {1});

            assertThat(pay(payments, receipts, "ada", "k1", new byte[] {1})).isEqualTo(first);
            assertThatThrownBy(() -> pay(payments, receipts, "ada", "k1", new byte[] {2}))
                    .isInstanceOfSatisfying(
                            RequestRefused.class,
                            e -> assertThat(e.httpStatus()).isEqualTo(422));
            assertThat(accounts()).hasSize(1);
        }
    }

    @Test
    void theInboxAloneDropsADuplicate() throws Exception {
        try (Inbox webhooks = Inbox.of("webhooks", store)) {
            for (String eventId : List.of("e1", "e1", "e2")) {
                webhooks.runOnce(transaction, eventId, () -> charge(transaction));
                transaction.commit();
            }
        }

        assertThat(accounts()).hasSize(2);
    }

    @Test
    void anInsertedRowReachesTheFirstServicesHandler() throws Exception {
        Exchange members = Exchange.topic("members");
        subscribe(MessageType.of(members, JOINED.name(), JOINED.codec()), FirstService::openAccount);
        startRelay(members);
        try (PreparedStatement insert = transaction.prepareStatement(Manual.firstSqlOf("other-languages.md"))) {
            insert.setBytes(1, "{\"memberId\": \"m-17\", \"name\": \"Ada\"}".getBytes(UTF_8));
            insert.executeUpdate();
        }
        transaction.commit();

        kit.flush();
        assertThat(accounts()).containsExactly("m-17");
    }

    @Test
    void anIdFromAHeaderTellsDuplicates() {
        Subscription.Builder readings = Subscription.builder("readings", store, broker);
        readings.idFrom(message -> (String) message.headers().get("reading-id"));
        readings.on(JOINED, FirstService::openAccount).build().start();
        for (String id : List.of("r1", "r1", "r2")) {
            kit.deliver("readings", JOINED.message(ADA).withHeader("reading-id", id));
        }

        assertThat(accounts()).hasSize(2);
    }

    private void enqueuePayload(Connection transaction) throws SQLException {
        Outbox outbox = Outbox.of(store).withTypes(JOINED.withOrderingKey(Joined::memberId));
        outbox.enqueue(transaction, new Joined("m-17", "Ada"));
    }

    private void commitWithRetries(Inbox.Work<SQLException> writeAndEnqueue) throws SQLException {
        for (int attempt = 1; ; attempt++) {
            try {
                writeAndEnqueue.run();
                transaction.commit();
                return;
            } catch (SQLException e) {
                transaction.rollback();
                if (attempt == 5 || !JdbcStore.isRetryable(e)) {
                    throw e;
                }
            }
        }
    }

    private String schedule(Joined event) throws SQLException {
        String id = outbox.enqueue(transaction, JOINED.message(event).withCancellableDelay(ofDays(3)));
        transaction.commit();
        return id;
    }

    private Receipt pay(Inbox payments, Codec<Receipt> receipts, String user, String key, byte[] body)
            throws SQLException {
        Receipt receipt = payments.runOnce(transaction, user, key, body, receipts, () -> charge(transaction));
        transaction.commit();
        return receipt;
    }

    private static Receipt charge(Connection transaction) throws SQLException {
        execute(transaction, "INSERT INTO account VALUES ('m-17', -5)");
        return new Receipt(UUID.randomUUID().toString());
    }

    private <T> void subscribe(MessageType<T> type, Handler<T> handler) {
        Subscription.builder("accounts", store, broker)
                .on(type, handler)
                .build()
                .start();
    }

    private Relay startRelay(Exchange exchange) {
        return Relay.builder(store, broker).declare(exchange).build().start();
    }

    private List<String> accounts() {
        return Jdbi.create(pool)
                .withHandle(handle -> handle.createQuery("SELECT member_id FROM account")
                        .mapTo(String.class)
                        .list());
    }

    private static void execute(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }
}

package io.rabbitoutbox.sidecar;

import static java.time.Duration.ofSeconds;

import io.rabbitoutbox.Codec;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.Outbox;
import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.servers.RabbitServer;
import io.rabbitoutbox.servers.Servers;
import io.rabbitoutbox.servers.TcpProxy;
import io.rabbitoutbox.sidecar.status.Connections;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.topology.Exchange;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.openqa.selenium.Keys;

/**
 * One browser and one sidecar for all tests of the dashboard. The sidecar relays the outbox "shop", beside whose
 * subscription it runs, and observes "billing". It reaches the first's database and the second's broker through proxies.
 */
final class DashboardSite implements AutoCloseable {
    static final String TOKEN = "a-token-for-this-test";
    static final String MARKUP = "<img src=x onerror=\"document.title='run'\"><b>bold</b>";

    final Site shop;
    final Connections service;
    final Rabbit rabbit;
    final MessageType<String> placed;
    final String stock;
    final List<String> handled = new CopyOnWriteArrayList<>();
    final Map<String, Object> headersSeen = new ConcurrentHashMap<>();
    final TcpProxy shopDatabase;
    final TcpProxy billingBroker;
    final RunningJar sidecar;
    final Browser browser;
    final Http http;

    DashboardSite(Path folder) throws IOException {
        shop = new Site(Site.Engine.POSTGRES, folder).migrated();
        shop.cli("migrate", "--jdbc-table-prefix", "billing_").ok();
        service = shop.service();
        rabbit = service.rabbit.orElseThrow();
        placed = MessageType.of(Exchange.topic(shop.name), "placed", Codec.text());
        stock = shop.name + ".stock";
        RabbitServer broker = Servers.rabbit();
        shopDatabase = shop.own(TcpProxy.to(shop.database.host(), shop.database.port()));
        billingBroker = shop.own(TcpProxy.to(broker.host(), broker.port()));
        shop.environment.put("OUTBOX_HTTP_TOKEN", TOKEN);
        shop.environment.put("OUTBOX_RELAY_RETRY_DELAYS", "1h");
        shop.configure(
                """
                outboxes:
                  shop:
                    jdbc: {url: "%s"}
                    keep-sent: 1h
                    exchanges:
                      $: {type: topic}
                  billing:
                    jdbc: {table-prefix: billing_}
                    amqp: {uri: "%s"}
                    observe-only: true
                """.formatted(shop.database.jdbcUrlVia(shopDatabase.port()), broker.uriVia(billingBroker.port())));
        sidecar = shop.start("run");
        Subscription subscription = shop.own(stockSubscription()).start();
        browser = shop.own(new Browser());
        subscription.awaitReady(ofSeconds(60));
        http = sidecar.http();
        browser.open(http.url());
        signIn();
    }

    void signIn() {
        browser.find("#name", "").clear();
        browser.type("#name", "Ada");
        browser.type("#token", TOKEN, Keys.ENTER);
        browser.awaitText("#outboxes", "shop");
    }

    /** Empties the shop's tables, and takes the pointer off the page. */
    void reset() throws SQLException {
        open("nowhere");
        for (String table : List.of("parked", "message", "relay_hold", "held_message", "subscription_hold")) {
            shop.sql("DELETE FROM outbox_" + table);
        }
        handled.clear();
        browser.hands().moveToLocation(0, 0).perform();
        browser.complaints();
    }

    /** Goes to a page as the browser's history would, which is quicker than loading it. */
    void open(String page) {
        browser.run(
                "history.pushState(null, '', './' + arguments[0]); dispatchEvent(new PopStateEvent('popstate'))", page);
    }

    /** Parks messages as the relay would, with # in the error replaced by the number of each. */
    void park(int count, String error) throws SQLException {
        shop.sql("""
                INSERT INTO outbox_parked (attempts, cause, error, exchange, routing_key, message_id, payload)
                SELECT 3, 'RETURNED', REPLACE(?, '#', n::text), ?, 'placed', gen_random_uuid(), 'good'
                FROM generate_series(1, ?) n""", error, shop.name, count);
    }

    void enqueue(Message... messages) throws SQLException {
        try (Connection transaction = shop.database.connect()) {
            transaction.setAutoCommit(false);
            for (Message message : messages) {
                Outbox.of(service.store).enqueue(transaction, message);
            }
            transaction.commit();
        }
    }

    @Override
    public void close() {
        shop.close();
    }

    /** It parks "bad" at once, and has "late" wait for the first of a long ladder of retries. */
    private Subscription stockSubscription() {
        return Subscription.builder(stock, service.store, rabbit)
                .ordered()
                .retryDelays(
                        IntStream.rangeClosed(1, 8).mapToObj(Duration::ofHours).toArray(Duration[]::new))
                .parkOn(IllegalArgumentException.class)
                .on(placed, (delivery, transaction) -> {
                    if (delivery.payload().contains("bad")) {
                        throw new IllegalArgumentException("No such product: " + MARKUP);
                    } else if (delivery.payload().contains("late")) {
                        throw new IllegalStateException("The warehouse answered with status 503");
                    }
                    headersSeen.putAll(delivery.message().headers());
                    handled.add(delivery.payload());
                })
                .build();
    }
}

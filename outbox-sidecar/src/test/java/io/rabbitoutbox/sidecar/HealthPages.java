package io.rabbitoutbox.sidecar;

import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.servers.Fault;
import java.sql.SQLException;
import java.time.Duration;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** What the dashboard says of trouble, and of what it cannot know. */
@SuppressWarnings("try") // A fault is only in force while it is open.
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
abstract class HealthPages {
    private final DashboardSite site;
    private final Site shop;
    private final Browser browser;

    HealthPages(DashboardSite site) {
        this.site = site;
        shop = site.shop;
        browser = site.browser;
    }

    @Test
    void heldKeysComeInPagesAndACountAtItsCapSaysSo() throws SQLException {
        shop.sql("""
                INSERT INTO outbox_subscription_hold (subscription, ordering_key)
                SELECT 'elsewhere', 'key-' || n FROM generate_series(1, 27) n""");
        shop.sql("""
                INSERT INTO outbox_held_message (hold_id, exchange, routing_key, payload)
                SELECT id, '', '', '' FROM outbox_subscription_hold, generate_series(1, 100001) WHERE ordering_key = 'key-27'""");
        site.open("held");

        browser.awaitText("#held", "27 keys", "key-1", "key-25");
        browser.click("#held a", "Next");
        browser.awaitTexts("#held [data-title=Key]", "key-26", "key-27");
        browser.awaitTexts("#held [data-title=Waiting]", "0", "100,000 or more");
    }

    @Test
    void anOutboxWithoutKnownQueuesOrARelaySaysSoAndFailuresThatWereNotAllCountedDoToo() throws SQLException {
        shop.sql("""
                INSERT INTO billing_message (id, hold_id, deliver_at, exchange, routing_key, payload)
                SELECT n, NULLIF(n, 1002), now() + interval '1 day', 'typo', '', '' FROM generate_series(1, 1002) n""");
        shop.sql("""
                INSERT INTO billing_relay_hold (id, slot, head_id, due_at, error)
                SELECT n, 0, n, now() + interval '1 day', 'NOT_FOUND' FROM generate_series(1, 1001) n""");
        try {
            site.open("?outbox=billing");
            browser.awaitText("#tile-queued", "unknown", "No queue is known");
            browser.click("#attention a", "No relay is running");
            browser.awaitText("#failing", "1,000+", "there may be more");
        } finally {
            shop.sql("TRUNCATE billing_message, billing_relay_hold");
        }
    }

    /** It comes late, so that no test has to wait for the relay's return. */
    @Test
    @Order(Integer.MAX_VALUE - 1)
    void withoutTheDatabaseAllIsUnknownAndItsReturnShowsWithinSeconds() throws SQLException {
        site.open("parked");
        browser.awaitText("#groups", "Nothing is parked");

        try (Fault outage = site.shopDatabase.refuse()) {
            browser.awaitText("#groups", "Unknown");
            assertThat(browser.texts("main").get(0)).doesNotContain("Nothing is parked");
            browser.awaitText("#outboxes [aria-current=true]", "Not ready");
            browser.click("#menu a", "Overview");
            browser.awaitTexts("#tile-parked strong", "unknown");
            site.open("search?outbox=billing&q=order-1");
            browser.awaitText("main", "Not every outbox could be searched");
            assertThat(browser.texts("main").get(0)).doesNotContain("Nothing is recorded");
            site.open("parked?outbox=shop");
            browser.awaitText("#groups", "Unknown");
            site.park(1, "Parked meanwhile");
        }
        long back = System.nanoTime();

        browser.awaitText("#groups", "Parked meanwhile");
        assertThat(Duration.ofNanos(System.nanoTime() - back)).isLessThan(Duration.ofSeconds(20));
    }

    @Test
    @Order(Integer.MAX_VALUE)
    void withoutTheSidecarNoOldNumberStays() {
        site.open("");
        browser.awaitTexts("#tile-scheduled strong", "0");

        site.sidecar.close();

        browser.awaitText("#status", "The sidecar does not answer");
        assertThat(browser.texts(".tile strong, .health")).allMatch("unknown"::equalsIgnoreCase);
    }

    @Test
    void aMisspeltExchangeIsNamedWithItsCauseAndTheNextAttempt() throws SQLException {
        shop.insert(shop.name + ".typo", "placed", "text");
        site.open("");

        browser.awaitText(
                "#attention", shop.name + ".typo → placed", "The exchange does not exist", "Next attempt: in 60 min");
        browser.awaitText("#outboxes [aria-current=true]", "Needs attention");
        browser.click("#attention a", "cannot be published");
        browser.awaitText("#failing", "NOT_FOUND", "in 60 min");

        // A key that a subscription holds is not why the message is late.
        shop.sql("INSERT INTO outbox_subscription_hold (subscription, ordering_key) VALUES ('elsewhere', 'key')");
        shop.sql("UPDATE outbox_message SET created_at = now() - interval '10 minutes'");
        site.open("");
        browser.awaitTexts("#tile-held strong", "1");
        browser.awaitText("#attention", "1 unsent message has waited", "It may be one that cannot be published");
    }

    @Test
    void theFailureOfAnotherOutboxShowsOnEveryPage() {
        site.open("");
        try (Fault outage = site.billingBroker.refuse()) {
            browser.awaitText("#status", "billing:");
            for (String page : browser.texts("#menu a > :first-child")) {
                browser.click("#menu a", page);
                browser.awaitText("#status.bad", "billing:");
                browser.awaitText("#outboxes [aria-current=false]", "billing", "Not ready");
            }
            browser.click("#status a", "billing");
            browser.awaitText("#attention", "broker");
        }
    }

    @Test
    void relaysHaveHostNamesAndRoles() {
        try (Relay standby =
                Relay.builder(site.service.store, site.rabbit).build().start()) {
            site.open("relays");

            Site.eventually()
                    .untilAsserted(() ->
                            assertThat(browser.texts("#relays .pill")).containsExactlyInAnyOrder("Active", "Standby"));
            String host = site.service.monitor.relays().get(0).host();
            assertThat(browser.texts("#relays [data-title=Host]")).allMatch(cell -> cell.startsWith(host + "\n"));
        }
    }

    @Test
    void everyStepOfALongLadderIsShownAndUnacknowledgedMessagesAreSaidToBeUnknown() {
        site.open("subscriptions");
        browser.awaitText("#subscriptions [data-title='With consumers']", "unknown");
        browser.awaitText(".help", "amqp.management-url");

        browser.click("#subscriptions a", site.stock);

        browser.awaitText("#queues", "Retries that wait 1h", "Retries that wait 8h", "Retries whose wait is over");
        assertThat(browser.texts("#queues [data-title=Waiting]")).hasSize(11).containsOnly("0");
    }
}

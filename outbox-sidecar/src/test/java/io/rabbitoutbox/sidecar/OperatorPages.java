package io.rabbitoutbox.sidecar;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ConnectionFactory;
import io.rabbitoutbox.Codec;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.control.SubscriptionInfo;
import io.rabbitoutbox.servers.Servers;
import io.rabbitoutbox.subscription.Subscription;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;

/** Looking a message up, mending it and sending it again, and the brakes. */
abstract class OperatorPages {
    private final DashboardSite site;
    private final Site shop;
    private final Browser browser;

    OperatorPages(DashboardSite site) {
        this.site = site;
        shop = site.shop;
        browser = site.browser;
    }

    @Test
    void aMessageIsFoundByItsKeyMendedAndFollowedOnItsTimeline() throws SQLException {
        site.enqueue(
                site.placed.message("bad\r\nline").withId("first").withOrderingKey("bert"),
                site.placed.message("behind").withId("second").withOrderingKey("bert"));
        shop.awaitCount("outbox_held_message", 1);
        site.open("");
        browser.type("#search", "bert", Keys.ENTER);
        browser.awaitText("#timeline", "Parked in " + site.stock, "behind first");
        browser.click("#timeline a", "Open");

        browser.click("button", "Mend");
        browser.find("[name=payload]", "").clear();
        browser.type("[name=payload]", "güt\nline");
        browser.type("[name=setHeaders]", "big:=9007199254740993");
        browser.confirm("Mend and replay 1 message?", "first");

        Site.eventually().untilAsserted(() -> assertThat(site.handled).containsExactly("güt\r\nline", "behind"));
        assertThat(site.headersSeen).containsEntry("big", 9007199254740993L);
        browser.click("#timeline a", "See the original");
        browser.awaitText("#payload", "bad");
        browser.awaitText("#timeline", "Mended and replayed by Ada", "Handled by " + site.stock);
    }

    @Test
    void aRetryRunsNowAndAGroupIsMendedToAnotherExchange() throws SQLException {
        shop.insert(shop.name + ".typo", "placed", "astray");
        shop.awaitCount("outbox_relay_hold", 1);
        site.open("relays");
        browser.click("button", "Retry all now");
        browser.confirm("the relays", "1 message");
        shop.awaitCount("outbox_parked", 1);

        site.open("search?q=astray");
        browser.click("#groups a", "NOT_FOUND");
        browser.click("button", "Mend all");
        browser.find("[name=newExchange]", "").clear();
        browser.type("[name=newExchange]", shop.name);
        browser.confirm("Mend and replay 1 message?");

        Site.eventually().untilAsserted(() -> assertThat(site.handled).containsExactly("astray"));
    }

    @Test
    void aPauseNeedsAttentionUntilItIsEndedAndAScheduledMessageIsCancelled() throws SQLException {
        Message reminder = site.placed.message("later").withId("reminder").withDelay(ofHours(1));
        site.enqueue(reminder);
        site.open("subscriptions");
        browser.button(site.stock, "Pause").click();
        browser.type("dialog [name=reason]", "Database upgrade");
        browser.confirm("Pause the subscription " + site.stock);
        browser.awaitText("#subscriptions", "Paused");
        browser.click("#menu a", "Overview");
        browser.click("#attention a", site.stock + " is paused");
        browser.awaitText("#subscription", "by Ada", "Database upgrade");
        browser.click("button", "Resume");
        browser.confirm("Resume the subscription");
        assertThat(site.service.control.subscriptions()).allMatch(subscription -> subscription.pause() == null);

        site.open("scheduled");
        browser.button("reminder", "Cancel").click();
        browser.awaitText("dialog[open]", "Cancel 1 scheduled message?");
        site.enqueue(reminder);
        browser.click("dialog .primary", "");
        browser.awaitText("dialog .failure", "Nothing was done");
        assertThat(shop.count("outbox_message")).isEqualTo(2);
        browser.click("dialog button", "Close");
        browser.button("reminder", "Cancel").click();
        browser.confirm("Cancel 2 scheduled messages?", "reminder");
        assertThat(shop.count("outbox_message")).isZero();
    }

    @Test
    void keptMessagesAreSentAgainToANewSubscriptionWhoseOldBindingIsRetired() throws SQLException {
        site.enqueue(
                site.placed.message("other").withId("other"),
                site.placed.message("one").withOrderingKey("cleo"));
        Site.eventually().until(() -> site.handled.size() == 2);
        String name = shop.name + ".audit";
        List<String> audited = new CopyOnWriteArrayList<>();
        MessageType<String> dropped = MessageType.of(site.placed.exchange(), "dropped", Codec.text());
        audit(name, dropped, audited).close();
        shop.own(audit(name, site.placed, audited));

        site.open("sent");
        browser.type("#filter [name=orderingKey]", "cleo", Keys.ENTER);
        browser.awaitTexts("#sent [data-title='Ordering key']", "cleo");
        browser.click("button", "Send these again");
        browser.type("[name=queue]", name);
        // A message of the key that had to wait is sent after the count, and kept under its earlier row number.
        shop.sql("UPDATE outbox_sent_message SET ordering_key = 'cleo', sent_at = now() WHERE message_id = 'other'");
        browser.confirm("Send 1 message again?", "cleo");
        browser.awaitText("#toast", "1 message will be sent again");
        Site.eventually().untilAsserted(() -> assertThat(audited).containsExactly("one"));

        site.open("");
        browser.click("#attention a", "has left 1 binding behind");
        browser.click("button", "Retire what is left behind");
        browser.confirm("Retire 1 binding?", "dropped");
        assertThat(site.service.control.subscriptions())
                .flatMap(SubscriptionInfo::leftBindings)
                .isEmpty();
    }

    @Test
    void aRetryByKeyCountsTheMessageThatHasThatKeyAsItsId() throws SQLException {
        site.enqueue(
                site.placed.message("late").withId("41").withOrderingKey("42"),
                site.placed.message("late").withId("42").withOrderingKey("dora"));
        shop.awaitCount("outbox_subscription_hold WHERE attempts = 1 AND claims = 0", 2);
        site.open("held");

        browser.button("41\n", "Retry now").click();
        browser.confirm("Retry 2 messages now?", site.stock);

        shop.awaitCount("outbox_subscription_hold WHERE attempts = 2", 2);
    }

    @Test
    void anOpenBreakerAStoppedSubscriptionAndAMissingQueueNeedAttention() throws Exception {
        String name = shop.name + ".mailer";
        MessageType<String> mail = MessageType.of(site.placed.exchange(), "mail", Codec.text());
        site.open("");
        try (Subscription mailer = Subscription.builder(name, site.service.store, site.rabbit)
                .retryDelays(ofHours(1))
                .circuitBreaker(1, ofHours(1))
                .on(mail, (delivery, transaction) -> {
                    throw new IllegalStateException("The mail server is away");
                })
                .build()) {
            mailer.start().awaitReady(ofSeconds(60));
            site.enqueue(mail.message("hello"));
            browser.awaitText("#attention", "The circuit breaker of " + name + " is open");
        }

        ConnectionFactory broker = new ConnectionFactory();
        broker.setUri(Servers.rabbit().uri());
        try (Connection connection = broker.newConnection()) {
            connection.createChannel().queueDelete(name);
        }
        browser.awaitText("#attention", "The queue of " + name + " is not found");
        browser.click("#attention a", name + " is not running");
        browser.click("button", "Retire for good");
        browser.confirm(name + ".due");
        assertThat(site.service.control.subscriptions())
                .noneMatch(info -> info.name().equals(name));
    }

    private Subscription audit(String name, MessageType<String> type, List<String> handled) {
        Subscription subscription = Subscription.builder(name, site.service.store, site.rabbit)
                .retryDelays()
                .on(type, (delivery, transaction) -> handled.add(delivery.payload()))
                .build();
        subscription.start().awaitReady(ofSeconds(60));
        return subscription;
    }
}

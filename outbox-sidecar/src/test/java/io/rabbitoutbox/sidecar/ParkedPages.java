package io.rabbitoutbox.sidecar;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.By;
import org.openqa.selenium.Point;
import org.openqa.selenium.WebElement;

/** Finding parked messages and acting on them. */
abstract class ParkedPages {
    private final DashboardSite site;
    private final Site shop;
    private final Browser browser;

    ParkedPages(DashboardSite site) {
        this.site = site;
        shop = site.shop;
        browser = site.browser;
    }

    @Test
    void nothingMovesUnderThePointerAndADiscardTakesOnlyWhatItsConfirmationNamed() throws SQLException {
        site.park(3, "Above");
        site.park(2, "Aimed at");
        site.park(1, "Below");
        site.open("parked");
        WebElement discard = browser.button("Aimed at", "Discard all");
        browser.hands().moveToElement(discard).perform();
        Point place = discard.getLocation();

        shop.sql("DELETE FROM outbox_parked WHERE error = 'Above'");
        site.park(1000, "Below");
        site.park(50, "New and large");
        browser.awaitText("#groups", "No longer here", "1,001", "Show 1 new");
        assertThat(discard.getLocation()).isEqualTo(place);

        browser.hands().click().perform();
        browser.awaitText("dialog", "Discard 2 messages?");
        site.park(5, "Aimed at");
        browser.type("dialog [name=reason]", "Test orders");
        browser.confirm("Discard 2 messages?", "Aimed at", "shop", shop.name);
        browser.awaitText("#toast", "2 messages discarded");
        browser.awaitTexts("#groups td strong", "1,001", "50", "5");
        browser.click("#menu a", "Actions");
        browser.awaitText(
                "#actions tbody tr:first-child", "Discarded", shop.name, "Ada (dashboard, 127.0.0.1)", "Test orders");
    }

    @Test
    void doubleClicksReplayOneGroupOnce() throws SQLException {
        site.park(2, "First");
        site.park(1, "Second");
        site.open("parked");

        browser.hands().doubleClick(browser.button("First", "Replay all")).perform();
        browser.awaitText("dialog[open]", "Replay 2 messages?", "First");
        assertThat(shop.count("outbox_parked")).isEqualTo(3);
        browser.hands().doubleClick(browser.find("dialog .primary", "Replay")).perform();

        browser.awaitTexts("#groups .error", "Second");
        browser.awaitTexts("dialog[open]");
        browser.awaitText("#toast", "2 messages replayed");
        Site.eventually().until(() -> site.handled.size() == 2);
        assertThat(shop.count("outbox_parked")).isOne();
    }

    @Test
    void rowsThatAreDiscardedFromAnOpenedGroupGo() throws SQLException {
        site.park(5, "Order # is unknown");
        site.open("parked");
        browser.click("#groups a", "is unknown");

        browser.button("Order 2", "Discard").click();
        browser.confirm("Discard 1 message?", "Order 2 is unknown");
        browser.awaitText("#members h2", "4 messages");
        tick("Order 4", "Order 5");
        browser.click("button", "Discard ticked");
        browser.confirm("Discard 2 messages?");
        browser.awaitTexts("#members .main .origin", "Order 1 is unknown", "Order 3 is unknown");

        browser.click("button", "Discard all");
        browser.confirm("Discard 2 messages?");
        browser.awaitText("#members", "No message of this group is parked");
        assertThat(shop.count("outbox_parked")).isZero();
    }

    @Test
    void onlyTheRowsThatAreTickedOnThisVisitAreReplayed() throws SQLException {
        site.park(3, "Order # is unknown");
        site.open("parked");
        browser.click("#groups a", "is unknown");
        tick("Order 1");
        browser.navigate().back();
        browser.click("#groups a", "is unknown");

        tick("Order 2", "Order 3");
        browser.click("button", "Replay ticked");
        browser.confirm("Replay 2 messages?");

        browser.awaitTexts("#members .main .origin", "Order 1 is unknown");
        Site.eventually().until(() -> site.handled.size() == 2);
    }

    @Test
    void aMessageKeepsItsPlaceThroughReloadBackAndARenamedOutbox() throws SQLException {
        site.park(1, "Lost & found? 100% + more");
        site.open("parked");
        browser.click("#groups a", "Lost");
        browser.click("#members td a", "");
        browser.awaitText("#error", "Lost");
        String address = browser.address();

        browser.navigate().refresh();
        browser.awaitText("#error", "Lost");
        browser.navigate().back();
        browser.awaitText("#members", "1 message", "Lost & found? 100% + more");

        browser.open(address.replace("outbox=shop", "outbox=old-name"));
        browser.awaitText("main", "There is no outbox “old-name”");
        browser.click("main a", "shop");
        browser.awaitText("#error", "Lost");
        assertThat(browser.address()).isEqualTo(address);

        // The message is parked again, and its old row number is another's, as it would be in another outbox.
        long row = shop.number("SELECT id FROM outbox_parked");
        site.park(1, "Another message");
        shop.sql("UPDATE outbox_parked SET id = id + 1000000 WHERE id = ?", row);
        shop.sql("UPDATE outbox_parked SET id = ? WHERE error = 'Another message'", row);
        browser.navigate().refresh();
        browser.awaitText("#gone", "parked as number");
        assertThat(browser.texts("#error, .heading button:enabled")).isEmpty();
        browser.click("#gone a", "");
        browser.awaitText("#error", "Lost");
    }

    @Test
    void valuesAreExactAndAnyPayloadCanBeReadAndDownloaded(@TempDir Path downloads) throws SQLException {
        long id = (1L << 53) + 1;
        byte[] binary = {0, (byte) 0xff, 'A'};
        parkPayload(id, "{\"n\":9007199254740993,\"s\":\"a, {b}\"}".getBytes(UTF_8));
        parkPayload(id + 1, "Grüße".getBytes(ISO_8859_1));
        parkPayload(id + 2, binary);
        site.open("group?cause=invalid&exchange=x&pattern=odd");

        browser.click("#members a", "m" + id);
        browser.awaitText("#headers", "9223372036854775807", "[9007199254740993]");
        browser.awaitTexts("#payload", "{\n  \"n\": 9007199254740993,\n  \"s\": \"a, {b}\"\n}");
        browser.navigate().back();
        browser.click("#members a", "m" + (id + 1));
        browser.awaitTexts("#payload", "Grüße");
        browser.click(".tabs a", "Hex");
        browser.awaitText("#payload", "47 72 fc df 65");

        site.open("message?parked=" + (id + 2));
        browser.awaitText("#payload", "00 ff 41");
        browser.downloadTo(downloads);
        browser.click("button", "Download");
        Site.eventually()
                .untilAsserted(() -> assertThat(downloads.resolve("parked-" + (id + 2) + ".bin"))
                        .hasBinaryContent(binary));
    }

    @Test
    void whatDiffersInAGroupIsShownAndEachPartCanBeActedOn() throws SQLException {
        site.park(20, "Order # failed at v2 with status 404");
        site.park(10, "Order # failed at v2 with status 503");
        site.open("parked");

        browser.awaitTexts("#groups .error", "Order varies failed at v2 with status 404 or 503");
        browser.click("#groups a", "Order");
        browser.awaitTexts(".differences a", "404 × 20", "503 × 10");
        browser.click(".differences a", "503");
        browser.awaitText("#members h2", "10 messages");
        browser.click("button", "Discard all");
        browser.confirm("Discard 10 messages?", "status 503");

        assertThat(shop.count("outbox_parked WHERE error LIKE '%404'")).isEqualTo(20);
        assertThat(shop.count("outbox_parked")).isEqualTo(20);
    }

    private void tick(String... errors) {
        for (String error : errors) {
            browser.find("#members tbody tr", error)
                    .findElement(By.tagName("input"))
                    .click();
        }
    }

    private void parkPayload(long id, byte[] payload) throws SQLException {
        shop.sql("""
                INSERT INTO outbox_parked (id, message_id, attempts, cause, error, exchange, routing_key, headers, payload)
                VALUES (?, ?, 1, 'INVALID', 'odd', 'x', 'k', '{"big": 9223372036854775807, "list": [9007199254740993]}', ?)""", id, "m" + id, payload);
    }
}

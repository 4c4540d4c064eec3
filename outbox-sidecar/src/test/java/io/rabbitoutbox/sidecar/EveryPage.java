package io.rabbitoutbox.sidecar;

import static io.rabbitoutbox.sidecar.DashboardSite.MARKUP;
import static java.time.Duration.ofDays;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;

/** What holds for all pages. With -Dscreenshots, each is also saved at both widths, in light and dark. */
abstract class EveryPage {
    private final DashboardSite site;
    private final Browser browser;

    EveryPage(DashboardSite site) {
        this.site = site;
        browser = site.browser;
    }

    @Test
    void eachPageFitsAPhoneHasALineOfHelpInPlainWordsAndKeepsUsersTextAsText() throws Exception {
        fill();
        site.open("");
        try {
            for (String page : pages()) {
                browser.emulate(true, true);
                site.open(page);
                Site.eventually().until(() -> !browser.texts("main").get(0).contains("Loading"));

                assertThat(browser.run(
                                "return document.documentElement.scrollWidth <= document.documentElement.clientWidth"))
                        .as(page)
                        .isEqualTo(true);
                assertThat(browser.texts(".heading .help").get(0)).as(page).isNotEmpty();
                assertThat(browser.texts("main")
                                .get(0)
                                .replace(site.stock + ".due", "")
                                .replace(".capture", ""))
                        .as(page)
                        .doesNotContainPattern("(?i)\\b(rungs?|due|capture|undefined|null|NaN)\\b");
                assertThat(browser.texts("main img, main b")).as(page).isEmpty();
                if (Boolean.getBoolean("screenshots")) {
                    screenshots(page.replaceAll("\\?.*", ""));
                }
            }
            assertThat(background(true)).isNotEqualTo(background(false));
        } finally {
            browser.emulate(false, false);
        }
    }

    @Test
    void theKeyboardAloneFindsAndDiscardsAGroup() throws SQLException {
        site.park(2, MARKUP);
        site.open("");
        browser.awaitText("main", "Overview");

        browser.hands().sendKeys("/", "onERROR", Keys.ENTER).perform();
        browser.awaitText("#groups", MARKUP);
        tabTo("Discard all");
        browser.hands().sendKeys(Keys.ENTER).perform();
        browser.awaitText("dialog[open]", "Discard 2 messages?");
        browser.hands().sendKeys(Keys.ESCAPE).perform();
        browser.awaitTexts("dialog[open]");
        assertThat(site.shop.count("outbox_parked")).isEqualTo(2);

        browser.hands().sendKeys(Keys.ENTER).perform();
        tabTo("Discard for good");
        browser.hands().sendKeys(Keys.ENTER).perform();
        browser.awaitText("#toast", "2 messages discarded");
    }

    @Test
    void signingOutForgetsTheTokenAndALinkLeadsToItsPageAfterSigningIn() throws IOException {
        site.open("scheduled");
        browser.click("button", "Sign out");
        browser.awaitText("#sign-in", "Token");
        assertThat(browser.run("return sessionStorage.length")).isEqualTo(0L);

        browser.type("#token", "not-the-right-token", Keys.ENTER);
        browser.awaitText("#sign-in", "not accepted");
        if (Boolean.getBoolean("screenshots")) {
            screenshots("sign-in");
        }
        site.signIn();
        browser.awaitTexts("h1", "Scheduled");
    }

    private void fill() throws SQLException {
        site.park(30, "java.net.http.HttpException: POST /orders/#/reserve answered with status 503");
        site.park(4, "java.net.http.HttpException: POST /orders/#/reserve answered with status 404");
        site.enqueue(
                site.placed
                        .message("{\"product\": \"bad\", \"note\": \"<b>\"}")
                        .withId("order-1")
                        .withOrderingKey("<b>anna</b>")
                        .withHeader("<b>", MARKUP),
                site.placed.message("behind").withId("order-2").withOrderingKey("<b>anna</b>"),
                site.placed.message("late").withId("order-3").withOrderingKey("a-long-key-".repeat(12)),
                site.placed.message("later").withId("reminder-1").withDelay(ofDays(30)));
        site.shop.insert(site.shop.name + ".typo", "placed", "text");
        site.shop.awaitCount("outbox_held_message", 2);
        site.shop.awaitCount("outbox_relay_hold", 1);
    }

    private List<String> pages() throws SQLException {
        return List.of(
                "parked?outbox=shop",
                "group?outbox=shop&cause=returned&exchange=" + site.shop.name
                        + "&pattern=java.net.http.HttpException:+POST+/orders/%23/reserve+answered+with+status+%23",
                "message?outbox=shop&id=order-1&parked="
                        + site.shop.number("SELECT id FROM outbox_parked WHERE message_id = 'order-1'"),
                "held?outbox=shop",
                "scheduled?outbox=shop",
                "subscriptions?outbox=shop",
                "subscription?outbox=shop&name=" + site.stock,
                "exchange?outbox=shop&name=" + site.shop.name,
                "sent?outbox=shop",
                "actions?outbox=shop",
                "relays?outbox=shop",
                "search?outbox=shop&q=%3Cb%3Eanna%3C/b%3E",
                "?outbox=shop");
    }

    private void tabTo(String label) {
        Site.eventually().until(() -> {
            browser.hands().sendKeys(Keys.TAB).perform();
            return browser.texts(":focus").equals(List.of(label));
        });
    }

    private Object background(boolean dark) {
        browser.emulate(true, dark);
        return browser.run("return getComputedStyle(document.body).backgroundColor");
    }

    private void screenshots(String page) throws IOException {
        for (boolean phone : List.of(true, false)) {
            for (boolean dark : List.of(true, false)) {
                browser.emulate(phone, dark);
                browser.screenshot((page.isEmpty() ? "overview" : page)
                        + (phone ? "-phone" : "-wide")
                        + (dark ? "-dark" : "-light"));
            }
        }
    }
}

package io.rabbitoutbox.sidecar;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.security.auth.module.UnixSystem;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;
import org.openqa.selenium.By;
import org.openqa.selenium.WebDriver;
import org.openqa.selenium.WebDriverException;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.logging.LogEntry;
import org.openqa.selenium.logging.LogType;
import org.openqa.selenium.remote.CommandInfo;
import org.openqa.selenium.remote.HttpCommandExecutor;
import org.openqa.selenium.remote.RemoteExecuteMethod;
import org.openqa.selenium.remote.RemoteWebDriver;
import org.openqa.selenium.remote.http.HttpClient;
import org.openqa.selenium.remote.http.HttpMethod;

/** Headless Chromium, from the PATH, which can reach nothing but 127.0.0.1. */
final class Browser implements AutoCloseable {
    private static final String DEV_TOOLS = "devTools";

    private final ChromeDriverService service;
    private final RemoteWebDriver driver;

    Browser() throws IOException {
        service = new ChromeDriverService.Builder()
                .usingDriverExecutable(program("chromedriver"))
                .build();
        service.start();
        ChromeOptions options = new ChromeOptions()
                .setBinary(program("chromium"))
                .addArguments(
                        "--headless",
                        "--window-size=1280,1300",
                        "--disable-gpu",
                        "--disable-quic",
                        "--no-first-run",
                        "--disable-background-networking",
                        "--disable-component-update",
                        "--disable-sync",
                        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
        if (new UnixSystem().getUid() == 0) {
            options.addArguments("--no-sandbox");
        }
        driver = new RemoteWebDriver(
                new HttpCommandExecutor(
                        HttpClient.Factory.createDefault().createClient(service.getUrl()),
                        Map.of(DEV_TOOLS, new CommandInfo("/session/:sessionId/goog/cdp/execute", HttpMethod.POST)),
                        service.getUrl()),
                options);
    }

    void open(String url) {
        driver.get(url);
    }

    String address() {
        return driver.getCurrentUrl();
    }

    WebDriver.Navigation navigate() {
        return driver.navigate();
    }

    /** The mouse and the keyboard, for what does not go through an element. */
    Actions hands() {
        return new Actions(driver, Duration.ZERO);
    }

    /** Waits for the first element that matches, has the text and is not disabled. */
    WebElement find(String selector, String text) {
        return patiently().until(() -> (WebElement) run("""
                        return [...document.querySelectorAll(arguments[0])]
                          .find(element => element.innerText.includes(arguments[1]) && !element.disabled)""", selector, text), Objects::nonNull);
    }

    void click(String selector, String text) {
        patiently().pollInSameThread().untilAsserted(() -> find(selector, text).click());
    }

    /** The button of the table's row that has the text. */
    WebElement button(String rowText, String label) {
        return find("tbody tr", rowText).findElement(By.xpath(".//button[normalize-space() = '" + label + "']"));
    }

    /** Checks what the open dialog says, confirms it, and waits until it is done. */
    void confirm(String... parts) {
        awaitText("dialog[open]", parts);
        click("dialog .primary", "");
        awaitTexts("dialog[open]");
    }

    Object run(String script, Object... arguments) {
        return driver.executeScript(script, arguments);
    }

    void type(String selector, CharSequence... keys) {
        patiently()
                .untilAsserted(
                        () -> driver.findElement(By.cssSelector(selector)).sendKeys(keys));
    }

    /** Waits until the elements that match have all the parts between them. */
    void awaitText(String selector, String... parts) {
        patiently()
                .untilAsserted(
                        () -> assertThat(String.join("\n", texts(selector))).contains(parts));
    }

    /** Waits until the elements that match have just these texts, in this order. */
    void awaitTexts(String selector, String... texts) {
        patiently().untilAsserted(() -> assertThat(texts(selector)).containsExactly(texts));
    }

    List<String> texts(String selector) {
        List<?> texts =
                (List<?>) run("return [...document.querySelectorAll(arguments[0])].map(e => e.innerText)", selector);
        return texts.stream().map(text -> text.toString().strip()).toList();
    }

    void emulate(boolean phone, boolean dark) {
        devTools(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", phone ? 375 : 1280, "height", 860, "deviceScaleFactor", 1, "mobile", false));
        devTools(
                "Emulation.setEmulatedMedia",
                Map.of("features", List.of(Map.of("name", "prefers-color-scheme", "value", dark ? "dark" : "light"))));
    }

    void downloadTo(Path folder) {
        devTools("Browser.setDownloadBehavior", Map.of("behavior", "allow", "downloadPath", folder.toString()));
    }

    /** Script errors, failed requests and breaches of the content security policy. */
    List<String> complaints() {
        return driver.manage().logs().get(LogType.BROWSER).getAll().stream()
                .map(LogEntry::getMessage)
                .toList();
    }

    /** Saves the whole page in target/screenshots. */
    void screenshot(String name) throws IOException {
        Map<?, ?> page = (Map<?, ?>)
                run("return {x: 0, y: 0, scale: 1, width: innerWidth, height: document.documentElement.scrollHeight}");
        Map<?, ?> picture =
                (Map<?, ?>) devTools("Page.captureScreenshot", Map.of("captureBeyondViewport", true, "clip", page));
        Path folder = Files.createDirectories(Path.of("target", "screenshots"));
        Files.write(folder.resolve(name + ".png"), Base64.getDecoder().decode((String) picture.get("data")));
    }

    @Override
    public void close() {
        driver.quit();
        service.stop();
    }

    private Object devTools(String command, Map<String, ?> parameters) {
        return new RemoteExecuteMethod(driver).execute(DEV_TOOLS, Map.of("cmd", command, "params", parameters));
    }

    private static ConditionFactory patiently() {
        return Site.eventually().ignoreExceptionsInstanceOf(WebDriverException.class);
    }

    private static File program(String name) {
        return Stream.of(System.getenv("PATH").split(File.pathSeparator))
                .map(folder -> new File(folder, name))
                .filter(File::canExecute)
                .findFirst()
                .orElseThrow(() -> new IllegalStateException(name + " is not on the PATH; scripts/test installs it"));
    }
}

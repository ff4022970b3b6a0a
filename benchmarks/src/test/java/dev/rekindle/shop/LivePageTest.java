package dev.rekindle.shop;

import static dev.rekindle.shop.Shops.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.rekindle.test.RekindleExtension;
import dev.rekindle.test.TestRedis;
import java.io.File;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.openqa.selenium.By;
import org.openqa.selenium.Point;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.logging.LogType;

/** The live page in headless Chromium, which must be on the PATH with its driver. */
@Tag("browser")
@ExtendWith(RekindleExtension.class)
class LivePageTest {
  private static final Duration PAYMENT_WINDOW = Duration.ofMinutes(30);

  @AutoClose private static RunningShop shop;
  private static TestRedis redis;

  @AutoClose("quit")
  private static final ChromeDriver browser = chromium();

  private static ChromeDriver chromium() {
    ChromeOptions options =
        new ChromeOptions()
            .setBinary(onPath("chromium", "chromium-browser", "google-chrome"))
            .addArguments(
                "--headless=new",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--disable-quic",
                "--no-first-run");
    if (System.getProperty("user.name").equals("root")) {
      options.addArguments("--no-sandbox");
    }
    // With both paths given, Selenium downloads nothing.
    return new ChromeDriver(
        new ChromeDriverService.Builder().usingDriverExecutable(onPath("chromedriver")).build(),
        options);
  }

  private static File onPath(String... names) {
    return Stream.of(names)
        .flatMap(name ->
            Stream.of(System.getenv("PATH").split(File.pathSeparator, -1))
                .map(folder -> new File(folder, name)))
        .filter(File::canExecute)
        .findFirst()
        .orElseThrow(() -> new IllegalStateException("none of " + List.of(names) + " is on PATH"));
  }

  @BeforeAll
  static void startTheShop(TestRedis server) {
    redis = server;
    shop = Shops.on(server);
  }

  @BeforeEach
  void openThePage() {
    resize(1280, 900);
    reload();
  }

  @AfterEach
  void forgetTheVisitor() {
    browser.executeScript("localStorage.clear()");
  }

  @AfterEach
  void thePageLoggedNoErrorAndLoadedNothingFromElsewhere() {
    assertThat(browser.manage().logs().get(LogType.BROWSER).getAll()).isEmpty();
    Object loaded =
        browser.executeScript("return performance.getEntriesByType('resource').map(e => e.name)");
    assertThat((List<?>) loaded)
        .isNotEmpty()
        .allMatch(url -> url.toString().startsWith(shop.url(0) + "/"));
  }

  @Test
  void theStampedeButtonShowsOneQueryAndThePlotsFollow() {
    find("#stampede").click();

    awaitText("#queries", "1");
    awaitText("#requests", "1,000");
    awaitText("#correct", "1,000");
    awaitAny("#loads svg rect.mark");
    awaitAny("#ratio svg polyline");
    for (String chart : List.of("#ratio", "#loads")) {
      awaitAny(chart + " svg .marker");
      assertThat(find(chart + " .legend").getText()).isEqualTo("stampede");
    }
    assertThat(find("#ratio strong").getText()).matches("\\d+\\.\\d%");
  }

  @Test
  void theFiguresCountOnlyWhatTheirChartsShow() {
    shop.bean(Stampede.class).run().block(PATIENCE);
    reload();

    shop.fleet().product(Stampede.PRODUCT).block(PATIENCE);

    awaitText("#ratio strong", "100.0%");
    awaitText("#loads strong", "0");
    assertThat(find("#ratio .figure span").getText()).matches("of 1 lookups in the last \\d+ s");
  }

  @Test
  void theVisitorsOrderStaysInPlaceAmongOthersAndAfterAReload() {
    long id = placeOrder();
    String row = "#own #order-" + id;
    Point pay = find(row + " .pay").getLocation();

    // More than a snapshot's latest orders.
    Order last = shop.fleet().order(2).repeat(100).blockLast(PATIENCE);

    awaitAny("#others #order-" + last.id());
    assertThat(find(row + " .pay").getLocation()).isEqualTo(pay);
    assertThat(browser.findElements(By.cssSelector("#own li"))).hasSize(1);
    assertThat(browser.findElements(By.cssSelector("#others .pay"))).isEmpty();

    reload();
    awaitText(row + " .status", "unpaid");
    redis.advance(PAYMENT_WINDOW);
    awaitText(row + " .status", "cancelled");
  }

  @ParameterizedTest
  @CsvSource({"390, 844", "800, 600", "1280, 720"})
  void theButtonsAndAnOrdersStatusAreOnTheFirstScreen(int width, int height) {
    resize(width, height);
    assertInSight("#stampede", "#order");

    long id = placeOrder();
    String row = "#order-" + id;
    assertInSight(row + " .status", row + " .pay");

    redis.advance(PAYMENT_WINDOW);
    awaitText(row + " .status", "cancelled");
    assertInSight(row + " .product", row + " .price", row + " .status", row + " .detail");
    assertThat(
            browser.executeScript(
                "return scrollY === 0 && document.documentElement.scrollWidth <= innerWidth"))
        .isEqualTo(true);
  }

  @Test
  void anOrderCanBePlacedAndPaid() {
    String row = "#order-" + placeOrder();

    find(row + " .pay").click();

    awaitText(row + " .status", "paid");
    assertThat(find(row + " .pay").isDisplayed()).isFalse();
  }

  @Test
  void anOrderThatExpiresShowsAsCancelledAndItsLagIsPlotted() {
    long id = placeOrder();

    redis.advance(PAYMENT_WINDOW);

    awaitText("#order-" + id + " .status", "cancelled");
    awaitAny("#lag svg circle");
    assertThat(find("#lag strong").getText()).matches("[\\d,]+ ms");
  }

  @Test
  void aProductNameIsShownAsText() {
    String name = "<img src=x><b>bold</b>";

    Order order =
        shop.bean(Orders.class).place(new Product(2, name, 100), UUID.randomUUID()).block(PATIENCE);

    awaitText("#order-" + order.id() + " .product", name);
  }

  private static void reload() {
    browser.get(shop.url(0));
    awaitText("#connection", "Live from 2 instances");
  }

  /** Sets the viewport, because a window cannot be as narrow as a phone. */
  private static void resize(int width, int height) {
    browser.executeCdpCommand(
        "Emulation.setDeviceMetricsOverride",
        Map.of("width", width, "height", height, "deviceScaleFactor", 1, "mobile", false));
  }

  /** Both ends of each element are in the viewport, and neither clipped nor covered. */
  private static void assertInSight(String... selectors) {
    String script =
        """
        const [element] = arguments;
        const { left, right, top, bottom } = element.getBoundingClientRect();
        return bottom <= innerHeight && [left + 2, right - 2].every(
          (x) => document.elementFromPoint(x, (top + bottom) / 2) === element);
        """;
    for (String selector : selectors) {
      assertThat(browser.executeScript(script, find(selector))).as(selector).isEqualTo(true);
    }
  }

  private long placeOrder() {
    long id = shop.bean(OrderTable.class).nextId().block(PATIENCE) + 1;
    find("#order").click();
    awaitText("#own #order-" + id + " .status", "unpaid");
    return id;
  }

  private static WebElement find(String selector) {
    return browser.findElement(By.cssSelector(selector));
  }

  private static void awaitText(String selector, String text) {
    eventually(() -> assertThat(find(selector).getText()).isEqualTo(text));
  }

  private static void awaitAny(String selector) {
    eventually(() -> assertThat(browser.findElements(By.cssSelector(selector))).isNotEmpty());
  }

  private static void eventually(ThrowingRunnable assertion) {
    await().atMost(PATIENCE).ignoreExceptions().untilAsserted(assertion);
  }
}

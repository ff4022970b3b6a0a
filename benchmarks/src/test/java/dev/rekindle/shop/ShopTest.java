package dev.rekindle.shop;

import static dev.rekindle.shop.Shops.PATIENCE;
import static dev.rekindle.shop.Shops.unpaid;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.ExpiryStats;
import dev.rekindle.test.RekindleExtension;
import dev.rekindle.test.TestRedis;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.http.HttpMethod;
import org.springframework.test.web.reactive.server.WebTestClient;

/** The shop over HTTP. */
@ExtendWith(RekindleExtension.class)
class ShopTest {
  private static final ExpiryStats NO_WORK = new ExpiryStats(0, 0, 0, Duration.ZERO);

  @AutoClose private static RunningShop shop;
  private static TestRedis redis;

  @BeforeAll
  static void startTheShop(TestRedis server) {
    redis = server;
    shop = Shops.on(server);
  }

  private final WebTestClient first = client(0);
  private final WebTestClient second = client(1);

  private static WebTestClient client(int instance) {
    return WebTestClient.bindToServer()
        .baseUrl(shop.url(instance))
        .responseTimeout(PATIENCE)
        .build();
  }

  private static <T> T body(WebTestClient.RequestHeadersSpec<?> request, Class<T> type) {
    WebTestClient.ResponseSpec response = request.exchange().expectStatus().is2xxSuccessful();
    return response.expectBody(type).returnResult().getResponseBody();
  }

  private Order place() {
    return body(first.post().uri("/orders?product=2"), Order.class);
  }

  private static long queries(long product) {
    return shop.bean(ProductTable.class).queries(product).block(PATIENCE);
  }

  @Test
  void aStampedeAcrossBothInstancesMakesOneQueryEachTime() {
    for (int sale = 0; sale < 2; sale++) {
      assertThat(body(first.post().uri("/stampede"), Stampede.Result.class))
          .isEqualTo(new Stampede.Result(1000, 2, 1000, 1));
    }
  }

  @Test
  void stampedesStartedOnBothInstancesAtOnceDoNotDisturbEachOther() throws Exception {
    List<Callable<Stampede.Result>> sales =
        Stream.of(first, second)
            .<Callable<Stampede.Result>>map(
                instance -> () -> body(instance.post().uri("/stampede"), Stampede.Result.class))
            .toList();

    try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
      assertThat(threads.invokeAll(sales))
          .map(Future::resultNow)
          .containsOnly(new Stampede.Result(1000, 2, 1000, 1));
    }
  }

  @Test
  void aProductLoadedByOneInstanceIsAHitOnTheOtherUntilItsPriceChanges() {
    Product product = body(first.get().uri("/products/7"), Product.class);
    assertThat(body(second.get().uri("/products/7"), Product.class)).isEqualTo(product);
    assertThat(queries(7)).isEqualTo(1);

    body(second.put().uri("/products/7/price?cents=999"), Product.class);

    assertThat(body(first.get().uri("/products/7"), Product.class).cents()).isEqualTo(999);
    assertThat(queries(7)).isEqualTo(2);
  }

  @Test
  void payingOnAnotherInstanceTakesTheDeadlineAwayAndCanBeRepeated() {
    long id = place().id();
    assertThat(unpaid(shop).remainingTtl(id).block(PATIENCE)).isPositive();

    for (int payment = 0; payment < 2; payment++) {
      assertThat(body(second.post().uri("/orders/{id}/payment", id), Order.class).status())
          .isEqualTo(Order.Status.PAID);
    }

    assertThat(unpaid(shop).remainingTtl(id).block(PATIENCE)).isNull();
    redis.advance(Duration.ofHours(1));
    assertThat(order(id).status()).isEqualTo(Order.Status.PAID);
  }

  @Test
  void anUnpaidOrderIsCancelledAfter30MinutesAndCanNoLongerBePaid() {
    long id = place().id();

    redis.advance(Duration.ofMinutes(29));
    assertThat(order(id).status()).isEqualTo(Order.Status.UNPAID);

    redis.advance(Duration.ofMinutes(1));
    assertThat(order(id).status()).isEqualTo(Order.Status.CANCELLED);
    assertThat(order(id).lateMillis()).isNotNegative();
    second.post().uri("/orders/{id}/payment", id).exchange().expectStatus().isEqualTo(409);
  }

  @Test
  void anEventForAnOrderThatWasPaidMeanwhileCancelsNothing() {
    Order order = place();
    body(second.post().uri("/orders/{id}/payment", order.id()), Order.class);

    unpaid(shop).put(order.id(), order, Instant.EPOCH).block(PATIENCE);
    redis.advance(Duration.ZERO);

    assertThat(unpaid(shop).expiryStats().block(PATIENCE)).isEqualTo(NO_WORK);
    assertThat(order(order.id()).status()).isEqualTo(Order.Status.PAID);
  }

  private Order order(long id) {
    return body(second.get().uri("/orders/{id}", id), Order.class);
  }

  @ParameterizedTest
  @CsvSource({
    "GET, /products/404, 404",
    "GET, /products/seven, 400",
    "PUT, /products/3/price?cents=-1, 400",
    "PUT, /products/404/price?cents=1, 404",
    "POST, /orders?product=404, 404",
    "POST, /orders?product=2&customer=nobody, 400",
    "POST, /orders/404404/payment, 404"
  })
  void aBadRequestIsRefused(String method, String path, int status) {
    first.method(HttpMethod.valueOf(method)).uri(path).exchange().expectStatus().isEqualTo(status);
  }

  @Test
  void theLiveStreamSumsTheMetersOfBothInstances() {
    LiveController.Snapshot before = snapshot();

    body(first.get().uri("/products/9"), Product.class);
    body(second.get().uri("/products/9"), Product.class);

    LiveController.Snapshot after = snapshot();
    assertThat(after.misses() - before.misses()).isEqualTo(1);
    assertThat(after.hits() - before.hits()).isEqualTo(1);
    assertThat(after.queries() - before.queries()).isEqualTo(1);
  }

  private LiveController.Snapshot snapshot() {
    WebTestClient.ResponseSpec stream = first.get().uri("/live").exchange();
    return stream
        .returnResult(LiveController.Snapshot.class)
        .getResponseBody()
        .blockFirst(PATIENCE);
  }

  @Test
  void actuatorExplainsAnEntryButChangesNothing() {
    long id = place().id();

    assertThat(body(first.get().uri("/actuator/rekindle"), String.class))
        .contains("products", "unpaid");
    assertThat(body(first.get().uri("/actuator/rekindle/unpaid"), String.class))
        .contains("\"ttl\":\"PT", "\"backlog\":", "\"deadLetters\":[]");
    assertThat(body(second.get().uri("/actuator/rekindle/unpaid?key=" + id), String.class))
        .contains("\"state\":\"FRESH\"", "\"tier\":\"INDEXED\"", ":" + id + "\"");
    first.get().uri("/actuator/rekindle/unknown").exchange().expectStatus().isNotFound();
    first.post().uri("/actuator/rekindle/unpaid").exchange().expectStatus().isEqualTo(405);
  }

  @Test
  void actuatorReportsRekindleAndItsCaches() {
    assertThat(body(first.get().uri("/actuator/health/rekindle"), String.class)).contains("\"UP\"");
    assertThat(body(first.get().uri("/actuator/caches"), String.class)).contains("products");
  }
}

package dev.rekindle.topology;

import static dev.rekindle.topology.Clients.LONG_TTL;
import static dev.rekindle.topology.Clients.PATIENCE;
import static dev.rekindle.topology.Clients.eventually;
import static dev.rekindle.topology.Clients.ready;
import static dev.rekindle.topology.Clients.result;
import static dev.rekindle.topology.Clients.withDefaults;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.CacheBuilder;
import dev.rekindle.ReactiveCache;
import dev.rekindle.RedisUnavailableException;
import dev.rekindle.Rekindle;
import dev.rekindle.testing.RedisServer;
import dev.rekindle.testing.TcpProxy;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Bytes that are still flowing are not silence. Each transfer outlasts the command timeout. */
class SlowLinkTest {
  private static final int MIB = 1 << 20;

  @AutoClose private final RedisServer redis = RedisServer.start();
  @AutoClose private final TcpProxy network = TcpProxy.to(redis);

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void aLargeValueIsPutAndReadAtAHundredMegabits() {
    try (Rekindle rekindle = withDefaults(network.uri())) {
      assertRoundTrip(rekindle, network, 20, 12);
    }
  }

  /** The first attempt misses its deadline, and shows how much time the second needs. */
  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void aPutSucceedsOnALinkThatIsSlowerThanItsFirstDeadlineAssumes() {
    try (Rekindle rekindle = withDefaults(network.uri())) {
      assertRoundTrip(rekindle, network, 4, 2);
    }
  }

  /** It is sent again because it was late, and again because the cache had to be opened first. */
  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void aCachesFirstPutSucceedsAlthoughOneAttemptOutlastsTheTimeForRetries() {
    Rekindle.Builder builder = Rekindle.builder().uri(network.uri());
    try (Rekindle rekindle = ready(builder.connectTimeout(Duration.ofMillis(1_500)).connect())) {
      assertRoundTrip(rekindle, network, 4, 2);
    }
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void aPutMayTakeLongerThanAnyAllowanceForBuffers() {
    Duration timeout = Duration.ofMillis(600);
    try (Rekindle rekindle =
        ready(Rekindle.builder().uri(network.uri()).commandTimeout(timeout).connect())) {
      network.throttle(10 * MIB);

      result(bytes(rekindle).maxValueBytes(100 * MIB).build().put("a", value(64 * MIB)));

      assertThat(redis.commands().strlen("c:a")).isGreaterThan(64L * MIB);
    }
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void manyLargeValuesAreWrittenAndReadTogetherAndOtherCachesCarryOn() {
    try (Rekindle rekindle = withDefaults(network.uri())) {
      ReactiveCache<String, byte[]> cache = bytes(rekindle).reliableExpiry().build();
      ReactiveCache<String, String> other = Clients.strings(rekindle, "other").failClosed().build();
      List<String> keys = Tour.keys(24);
      byte[] value = value(MIB + MIB / 5);
      network.throttle(12 * MIB);

      result(Flux.fromIterable(keys).flatMap(key -> cache.put(key, value)).then());
      CompletableFuture<Map<String, byte[]>> read =
          bytes(rekindle).reliableExpiry().build().getAll(keys, _ -> Mono.empty()).toFuture();

      assertThat(result(other.put("a", "b").then(other.get("a")))).isEqualTo("b");
      assertThat(read.join()).containsOnlyKeys(keys);
    }
  }

  @Test
  @Execution(ExecutionMode.CONCURRENT)
  void aTransferThatStopsIsSilence() {
    try (Rekindle rekindle = withDefaults(network.uri())) {
      ReactiveCache<String, byte[]> cache = bytes(rekindle).failClosed().build();
      result(cache.put("a", value(8 * MIB)));
      network.throttle(MIB);
      CompletableFuture<byte[]> read = cache.get("a").toFuture();
      eventually().until(() -> !redis.info("cmdstat_mget").isEmpty());

      network.stall();

      assertThat(read)
          .failsWithin(PATIENCE)
          .withThrowableThat()
          .withMessageContaining("did not answer");
      eventually().until(rekindle::isAvailable);
      redis.freeze();
      assertThatThrownBy(() -> result(cache.put("a", value(8 * MIB))))
          .isInstanceOf(RedisUnavailableException.class);
    }
  }

  /** Puts and reads a value on a throttled network. A lost connection would fail either. */
  static void assertRoundTrip(
      Rekindle rekindle, TcpProxy network, int mebibytes, int mebibytesPerSecond) {
    ReactiveCache<String, byte[]> cache = bytes(rekindle).failClosed().build();
    byte[] value = value(mebibytes * MIB);
    network.throttle((long) mebibytesPerSecond * MIB);

    result(cache.put("a", value));

    assertThat(Arrays.mismatch(result(cache.get("a")), value)).isEqualTo(-1);
  }

  private static CacheBuilder<String, byte[]> bytes(Rekindle rekindle) {
    return rekindle.cache("c", String.class, byte[].class).ttl(LONG_TTL);
  }

  private static byte[] value(int size) {
    byte[] value = new byte[size];
    new Random(size).nextBytes(value);
    return value;
  }
}

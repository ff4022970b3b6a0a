package dev.rekindle.expiry;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.Expiration;
import dev.rekindle.ExpiringCache;
import dev.rekindle.Rekindle;
import dev.rekindle.testing.ChildJvm;
import dev.rekindle.testing.RedisServer;
import dev.rekindle.testing.TcpProxy;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Mono;

/** With default settings, large events are delivered over a slow link and into a small heap. */
class LargeEventsTest extends ExpiryFixture {
  private static final int MIB = 1 << 20;
  private static final int SMALL = 500;
  private static final int LARGE = 40;

  private final RedisServer server = ownServer();

  private static ExpiringCache<String, byte[]> bytes(Rekindle instance, String name) {
    return instance.cache(name, String.class, byte[].class).ttl(HOUR).reliableExpiry().build();
  }

  private static byte[] noise(int size) {
    byte[] value = new byte[size];
    new Random(size).nextBytes(value);
    return value;
  }

  @Test
  void anEventThatTakesOverASecondToArriveIsDeliveredOnceAndSoAreItsNeighbours() {
    ExpiringCache<String, byte[]> cache = bytes(newInstance(), name);
    Instant now = stored.now();
    keys(20).forEach(key -> await(cache.put(key, noise(10), now)));
    await(cache.put("k10 large", noise(4 * MIB), now));
    TcpProxy network = closeLater(TcpProxy.to(server));
    network.throttle(2 * MIB);
    Inbox<Expiration<String, byte[]>> events = new Inbox<>();

    bytes(closeLater(Rekindle.connect(network.uri())), name)
        .onExpiry(event -> Mono.fromRunnable(() -> events.add(event)));

    assertThat(events.next(21))
        .allMatch(event -> event.attempt() == 1)
        .anyMatch(event -> event.value().length == 4 * MIB);
    eventually(() -> assertThat(stored.keys()).isEmpty());
  }

  @Test
  void noScriptReadsAHugeValueToClaimAndAcknowledgeIt() throws IOException {
    ExpiringCache<String, byte[]> cache = bytes(newInstance(), name);
    Instant now = stored.now();
    await(cache.put("before", noise(10), now.minusMillis(2)));
    await(cache.put("huge", noise(MIB / 2), now.minusMillis(1)));
    await(cache.put("last", noise(10), now));

    CommandLog log =
        CommandLog.of(
            server,
            () -> {
              List<Expiration<String, byte[]>> events = claim(cache, 3);
              assertThat(events)
                  .extracting(Expiration::key)
                  .containsExactly("before", "huge", "last");
              assertThat(events.get(1).value()).isEqualTo(noise(MIB / 2));
              ack(events);
            });

    assertThat(log.lines())
        .filteredOn(line -> line.matches(".* lua] \"M?GET\".*"))
        .isNotEmpty()
        .noneMatch(line -> line.contains(":huge") || line.contains("#entry:"));
    assertThat(stored.keys()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"+rename", "-rename", "-getrange"})
  void aHugeEventComesAgainAfterItsClaimLapses(String right) {
    server.call("ACL", "SETUSER", "default", right);
    ExpiringCache<String, byte[]> cache = bytes(newInstance(), name);
    await(cache.put("huge", noise(MIB), stored.now()));
    assertThat(claimOne(cache).value()).isEqualTo(noise(MIB));

    stored.forEachKey(
        "#claims",
        (_, key) -> server.commands().zadd(key, 0, server.commands().zrange(key, 0, 0).getFirst()));
    Expiration<String, byte[]> again = claimOne(cache);
    await(again.ack());

    assertThat(again.attempt()).isEqualTo(2);
    assertThat(again.value()).isEqualTo(noise(MIB));
    assertThat(stored.keys()).isEmpty();
  }

  @Test
  void aHugeEventReachesEveryGroup() {
    ExpiringCache<String, byte[]> cache = bytes(newInstance(), name);
    await(cache.admin().createGroup("mail"));
    await(cache.put("huge", noise(MIB), stored.now()));

    assertThat(claimOne(cache).value()).isEqualTo(noise(MIB));
    assertThat(claimOne(cache.group("mail")).value()).isEqualTo(noise(MIB));
  }

  @Test
  void retiringAGroupDeletesTheHugeEventThatItHolds() {
    ExpiringCache<String, byte[]> cache = bytes(newInstance(), name);
    await(cache.put("huge", noise(MIB), stored.now()));
    claimOne(cache);

    await(cache.admin().retireGroup("default"));

    assertThat(stored.keys()).isEmpty();
  }

  @Test
  void aHugeEventThatIsHeldMovesWithItsCache() {
    ExpiringCache<String, byte[]> cache = bytes(newInstance(), name);
    await(cache.put("huge", noise(MIB), stored.now()));
    claimOne(cache);

    ExpiringCache<String, byte[]> moved =
        bytes(
            closeLater(
                Rekindle.builder()
                    .uri(server.uri())
                    .commandTimeout(PATIENCE)
                    .partitions(64)
                    .connect()),
            name);
    assertWork(moved, 0, 1, 0);
    stored.age(HOUR);

    assertThat(claimOne(moved).value()).isEqualTo(noise(MIB));
    assertThat(stored.keys()).noneMatch(key -> key.contains("entry:"));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void largeEventsAfterSmallOnesFitASmallHeap(boolean displaced) {
    ExpiringCache<String, byte[]> cache = bytes(newInstance(), name);
    Instant now = stored.now();
    byte[] large = noise(5 * MIB);
    List<String> keys = keys(SMALL + LARGE);
    for (int i = 0; i < keys.size(); i++) {
      await(cache.put(keys.get(i), i < SMALL ? noise(10) : large, now.minusMillis(1_000 - i)));
    }
    if (displaced) {
      keys.forEach(key -> await(cache.invalidate(key)));
    }

    List<String> options =
        List.of("-Xmx96m", "-XX:+ExitOnOutOfMemoryError", "-XX:TieredStopAtLevel=1");
    ChildJvm child = closeLater(ChildJvm.start(options, Child.class, server.uri(), name));

    assertThat(child.awaitLine("handled")).isEqualTo("handled all");
  }

  /** Its handlers take a while, so that all 32 would hold a value at once. */
  static final class Child {
    public static void main(String[] args) throws InterruptedException {
      CountDownLatch left = new CountDownLatch(SMALL + LARGE);
      bytes(connect(args[0]), args[1])
          .onExpiry(event ->
              Mono.delay(Duration.ofMillis(event.value().length < MIB ? 0 : 30))
                  .doOnNext(_ -> left.countDown()));
      left.await();
      System.out.println("handled all");
    }
  }
}

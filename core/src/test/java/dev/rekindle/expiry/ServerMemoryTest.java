package dev.rekindle.expiry;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.DeadLetter;
import dev.rekindle.Expiration;
import dev.rekindle.ExpiringCache;
import dev.rekindle.RedisSetupException;
import dev.rekindle.RekindleException;
import dev.rekindle.testing.RedisServer;
import io.lettuce.core.SetArgs;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Mono;

/** Reliable expiry on a server that evicts, or that is full. */
class ServerMemoryTest extends ExpiryFixture {

  private RedisServer serverWith(String policy) {
    return ownServer("--maxmemory", "64mb", "--maxmemory-policy", policy);
  }

  @ParameterizedTest
  @ValueSource(strings = {"allkeys-lru", "allkeys-lfu", "allkeys-random"})
  void aPolicyThatCouldEvictItsDataIsRefusedWithTheRemedy(String policy) {
    serverWith(policy);
    ExpiringCache<String, String> cache = expiring().build();

    for (Mono<?> operation :
        List.of(cache.put("k", "v"), cache.get("k"), cache.expirations().next())) {
      assertThatThrownBy(() -> await(operation))
          .isInstanceOf(RedisSetupException.class)
          .hasMessageContainingAll(policy, "noeviction");
    }
    assertThat(stored.keys()).isEmpty();
    assertThat(await(ordinary().build().putIfAbsent("k", "v"))).isTrue();
  }

  @Test
  void aWorkerStartsHandlingOnceThePolicyIsPutRight() {
    RedisServer server = serverWith("allkeys-lru");
    ExpiringCache<String, String> cache = expiring().build();
    Inbox<String> handled = new Inbox<>();
    cache.onExpiry(event -> Mono.fromRunnable(() -> handled.add(event.key())));
    assertThatThrownBy(() -> await(cache.put("k", "v"))).isInstanceOf(RedisSetupException.class);

    server.commands().configSet("maxmemory-policy", "noeviction");

    eventually(() ->
        assertThat(await(cache.put("k", "v", stored.now()).thenReturn(true).onErrorComplete()))
            .isTrue());
    assertThat(handled.next()).isEqualTo("k");
  }

  @Test
  void aVolatilePolicyEvictsOtherKeysButNoEntryOrEvent() {
    RedisServer server = serverWith("volatile-lru");
    ExpiringCache<String, String> cache = expiring().build();
    putDue(cache, keys(50));
    server.commands().set("copy", "evictable", SetArgs.Builder.ex(3600));

    server.commands().configSet("maxmemory", "1");

    eventually(() -> assertThat(server.commands().exists("copy")).isZero());
    assertThat(claim(cache, 50)).hasSize(50);
  }

  @Test
  void sweepsRedeliveriesAndAcksWorkOnAFullServer() {
    RedisServer server = serverWith("noeviction");
    ExpiringCache<String, String> cache = expiring().build();
    putDue(cache, keys(100));
    claim(cache, 50);
    stored.age(VISIBILITY);
    await(cache.put("paid", "v"));

    server.commands().configSet("maxmemory", "1");

    assertThatThrownBy(() -> await(cache.put("new", "v"))).isInstanceOf(RekindleException.class);
    assertThat(await(cache.remove("paid"))).isEqualTo("v");
    List<Expiration<String, String>> events = claim(cache, 100);
    assertThat(events).extracting(Expiration::key).containsExactlyInAnyOrderElementsOf(keys(100));
    assertWork(cache, 0, 100, 0);
    ack(events);
    assertThat(stored.keys()).isEmpty();
  }

  @Test
  void retriesAndDeadLettersWorkOnAFullServer() {
    RedisServer server = serverWith("noeviction");
    ExpiringCache<String, String> cache = expiring().build();
    putDue(cache, keys(5));
    server.commands().configSet("maxmemory", "1");

    cache.onExpiry(
        event -> Mono.error(new IllegalStateException()), QUICK_RETRIES.withMaxAttempts(2));

    eventually(() -> assertWork(cache, 0, 0, 5));
    assertThat(await(cache.deadLetters().filterWhen(DeadLetter::discard).count())).isEqualTo(5);
    assertThat(stored.keys()).isEmpty();
  }

  @Test
  void aWriteThatAFullServerRefusesLosesNoEvent() {
    RedisServer server = serverWith("noeviction");
    ExpiringCache<String, String> cache = expiring().build();
    putDue(cache, keys(3));
    server.commands().configSet("maxmemory", "1");

    await(cache.put("k0", "new").onErrorComplete());
    await(cache.invalidate("k1").onErrorComplete());
    await(cache.get("k2", key -> Mono.just("new")).onErrorComplete());

    assertThat(claim(cache, 3))
        .extracting(Expiration::value)
        .containsExactlyInAnyOrder(valueOf("k0"), valueOf("k1"), valueOf("k2"));
  }

  @Test
  void evictionNeverMakesATagTakeEntriesThatDoNotCarryIt() {
    RedisServer server = serverWith("volatile-lru");
    ExpiringCache<String, String> cache = expiring().tags((key, value) -> List.of(key)).build();
    await(cache.put("kept", "v"));
    await(cache.put("dropped", "v"));
    server.commands().set("copy", "evictable", SetArgs.Builder.ex(3600));
    server.commands().configSet("maxmemory", "1");
    eventually(() -> assertThat(server.info("evicted_keys")).isNotEqualTo("0"));
    server.commands().configSet("maxmemory", "64mb");

    await(cache.invalidateTag("dropped"));

    assertThat(await(cache.get("kept"))).isEqualTo("v");
    assertThat(await(cache.get("dropped"))).isNull();
  }

  @Test
  void aTagNeverTakesEntriesWrittenBeforeTheCacheHadTags() {
    serverWith("volatile-lru");
    await(expiring().build().put("older", "v"));

    await(expiring().tags((key, value) -> List.of(key)).build().invalidateTag("other"));

    assertThat(stored.filed()).containsOnlyKeys("older");
  }
}

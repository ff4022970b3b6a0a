package dev.rekindle.expiry;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.Expiration;
import dev.rekindle.ExpiringCache;
import dev.rekindle.ExpiryTiers;
import dev.rekindle.ExpiryTiers.Handling;
import dev.rekindle.ReactiveCache;
import dev.rekindle.ReindexProgress;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import reactor.test.StepVerifier;

/** Bringing the indexes back in line with the entries. */
@ParameterizedClass
@EnumSource(names = {"STANDALONE", "CLUSTER"})
class ReindexTest extends ExpiryFixture {
  private static final Duration DAY = Duration.ofDays(1);

  ReindexTest(Topology topology) {
    super(topology);
  }

  private static ReindexProgress reindex(ReactiveCache<?, ?> cache) {
    return await(cache.reindex().last());
  }

  /** Leaves entries of an expiring cache that no tier lists. */
  private void loseTheIndexOf(int count) {
    putUntil(expiring().build(), keys(count), stored.now().plus(DAY));
    stored.forEachKey("#*due:*", (server, key) -> server.commands().del(key));
  }

  @Test
  void entriesWhoseIndexWasDeletedYieldEventsAgain() {
    loseTheIndexOf(200);
    ExpiringCache<String, String> cache = expiring().build();

    ReindexProgress progress = reindex(cache);

    assertThat(progress.filed()).isEqualTo(200);
    assertThat(progress.scanned()).isGreaterThanOrEqualTo(200);
    assertThat(reindex(cache).filed()).isZero();
    stored.age(Duration.ofDays(2));
    assertThat(claim(cache, 200))
        .extracting(Expiration::key)
        .containsExactlyInAnyOrderElementsOf(keys(200));
  }

  @Test
  void aRunningConsumerSeesAnOldEntryThatIsFiledJustBeforeItsDeadline() {
    loseTheIndexOf(1);
    ExpiringCache<String, String> cache = expiring().build();
    Inbox<Expiration<String, String>> events = new Inbox<>();
    expiring().build().expirations().subscribe(events::add);
    stored.forEachKey(":*", (server, key) -> server.commands().persist(key));
    stored.age(DAY.minusMillis(500));
    letPass(Duration.ofMillis(200));

    reindex(cache);

    assertThat(events.next().key()).isEqualTo("k0");
  }

  @Test
  void indexRecordsWithoutAnEntryAreDropped() {
    ReactiveCache<String, String> cache = ordinary().tiers(ExpiryTiers.graded()).build();
    putUntil(cache, keys(3), stored.now().plus(DAY));
    stored.delete("k1");

    assertThat(reindex(cache))
        .extracting(ReindexProgress::filed, ReindexProgress::dropped)
        .containsExactly(0L, 1L);
    assertThat(stored.filed()).containsOnlyKeys("k0", "k2");
  }

  @Test
  void aChangedTableGetsEveryEntryAndTheOldIndexesGo() {
    putUntil(expiring().build(), keys(5), stored.now().plus(DAY));
    ExpiringCache<String, String> cache =
        expiring().tiers(ExpiryTiers.of(List.of(), Handling.INDEXED)).build();

    assertThat(reindex(cache).filed()).isEqualTo(5);

    assertThat(stored.filed().values()).hasSize(5).containsOnly("max");
    stored.age(DAY);
    assertThat(claim(cache, 5)).hasSize(5);
  }

  @Test
  void otherCachesAndForeignDataAreLeftAlone() {
    StoredCache neighbour = new StoredCache(stored.redis(), name + "2");
    await(
        newInstance()
            .cache(neighbour.name(), String.class, String.class)
            .ttl(DAY)
            .build()
            .put("k", "v"));
    loseTheIndexOf(2);
    stored.overwrite("k1", "foreign");

    assertThat(reindex(expiring().build()).filed()).isEqualTo(1);

    assertThat(stored.filed()).containsOnlyKeys("k0");
    assertThat(stored.nativeTtls(":*")).hasSize(2);
    assertThat(neighbour.nativeTtls("[:#]*").values()).singleElement().matches(ttl -> ttl > 0);
  }

  @Test
  void theScanGoesOnlyAsFastAsProgressIsRequested() {
    int entries = 6000;
    loseTheIndexOf(entries);
    ExpiringCache<String, String> cache = expiring().build();

    StepVerifier.create(cache.reindex(), 1)
        .expectNextCount(1)
        .then(() -> letPass(Duration.ofMillis(300)))
        .thenCancel()
        .verify(PATIENCE);

    assertThat(stored.filed().size()).isLessThan(entries);
    List<Long> scanned = await(cache.reindex().map(ReindexProgress::scanned).collectList());
    assertThat(scanned).hasSizeGreaterThan(1).isSorted();
    assertThat(stored.filed()).hasSize(entries);
  }
}

package dev.rekindle.cache;

import static dev.rekindle.contract.Loaders.loading;
import static dev.rekindle.contract.Loaders.unexpected;
import static dev.rekindle.contract.SharedCache.awaitCount;
import static dev.rekindle.contract.Waits.await;
import static dev.rekindle.contract.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.CacheStats;
import dev.rekindle.Revalidation;
import dev.rekindle.contract.ManualLoader;
import dev.rekindle.contract.SharedCache;
import java.time.Duration;
import java.util.List;

class RevalidatorTest extends OnOneServer {

  /** Returns a cache whose revalidator has just been asked about an aged entry. */
  private SharedCache revalidating(ManualLoader<String, Revalidation<String>> revalidator) {
    SharedCache cache =
        fleet.cache(options ->
            options
                .refreshAhead()
                .tags((key, value) -> List.of(value))
                .revalidator((key, value) -> revalidator.apply(key + "=" + value)));
    cache.putAged("k", "old", NEARLY_EXPIRED);
    assertThat(await(cache.here().get("k", unexpected()))).isEqualTo("old");
    assertThat(revalidator.call(1).key()).isEqualTo("k=old");
    return cache;
  }

  @Behaviour
  void unchangedExtendsTheDeadlineAndKeepsValueAndTags() {
    ManualLoader<String, Revalidation<String>> revalidator = new ManualLoader<>();
    SharedCache cache = revalidating(revalidator);

    revalidator.call(1).complete(Revalidation.unchanged());

    eventually(
        () -> assertThat(await(cache.there().remainingTtl("k"))).isGreaterThan(NEARLY_EXPIRED));
    assertThat(await(cache.there().get("k", unexpected()))).isEqualTo("old");
    await(cache.there().invalidateTag("old"));
    assertThat(await(cache.here().get("k"))).isNull();
  }

  @Behaviour
  void changedReplacesTheValue() {
    ManualLoader<String, Revalidation<String>> revalidator = new ManualLoader<>();
    SharedCache cache = revalidating(revalidator);

    revalidator.call(1).complete(Revalidation.changed("new"));

    cache.awaitValue("k", "new");
  }

  @Behaviour
  void goneRemovesTheValueAndTheNextMissUsesTheLoader() {
    ManualLoader<String, Revalidation<String>> revalidator = new ManualLoader<>();
    SharedCache cache = revalidating(revalidator);

    revalidator.call(1).complete(Revalidation.gone());

    cache.awaitValue("k", null);
    assertThat(await(cache.there().get("k", loading("loaded")))).isEqualTo("loaded");
    assertThat(revalidator.count()).isOne();
  }

  @Behaviour
  void aRevalidatorWithoutAnAnswerKeepsTheValueAndItsDeadline() {
    ManualLoader<String, Revalidation<String>> revalidator = new ManualLoader<>();
    SharedCache cache = revalidating(revalidator);

    revalidator.call(1).completeEmpty();

    eventually(() -> assertThat(cache.redis().kind("k")).isNotEqualTo('L'));
    assertThat(await(cache.there().get("k"))).isEqualTo("old");
    assertThat(await(cache.there().remainingTtl("k"))).isLessThan(Duration.ofHours(1));
  }

  @Behaviour
  void unchangedNeverRevivesAnInvalidatedValue() {
    ManualLoader<String, Revalidation<String>> revalidator = new ManualLoader<>();
    SharedCache cache = revalidating(revalidator);

    await(cache.there().invalidate("k"));
    revalidator.call(1).complete(Revalidation.unchanged());

    awaitCount(cache.here(), CacheStats::refusedCommits, 1);
    assertThat(await(cache.there().get("k"))).isNull();
  }

  @Behaviour
  void unchangedNeverOverwritesANewerValue() {
    ManualLoader<String, Revalidation<String>> revalidator = new ManualLoader<>();
    SharedCache cache = revalidating(revalidator);

    await(cache.there().put("k", "written", Duration.ofMinutes(5)));
    revalidator.call(1).complete(Revalidation.unchanged());

    awaitCount(cache.here(), CacheStats::refusedCommits, 1);
    assertThat(await(cache.here().get("k"))).isEqualTo("written");
    assertThat(cache.redis().lifetime("k")).isLessThanOrEqualTo(Duration.ofMinutes(5));
  }
}

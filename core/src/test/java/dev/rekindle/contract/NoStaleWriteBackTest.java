package dev.rekindle.contract;

import static dev.rekindle.contract.Loaders.keys;
import static dev.rekindle.contract.Loaders.loading;
import static dev.rekindle.contract.Loaders.valuesOf;
import static dev.rekindle.contract.SharedCache.awaitCount;
import static dev.rekindle.contract.Waits.await;
import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.CacheStats;
import dev.rekindle.ReactiveCache;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** A load that a write overtook is never stored. */
class NoStaleWriteBackTest extends Contract {

  @Promise
  void aLoadOvertakenByAnotherInstanceIsNotStored(Setup setup) {
    SharedCache cache = setup.cache();
    Write.on(setup).forEach(write -> overtakeLoad(cache, cache.there(), write, "old"));
  }

  @Promise
  void aLoadOvertakenByItsOwnInstanceIsNotStored(Setup setup) {
    SharedCache cache = setup.cache();
    Write.on(setup).forEach(write -> overtakeLoad(cache, cache.here(), write, "old"));
  }

  @Promise
  void anOvertakenEmptyResultIsNotStored(Setup setup) {
    SharedCache cache = setup.cache();
    for (Write write : List.of(Write.PUT, Write.INVALIDATE, Write.CLEAR)) {
      overtakeLoad(cache, cache.there(), write, null);
    }
  }

  private static void overtakeLoad(
      SharedCache cache, ReactiveCache<String, String> writer, Write write, String loaded) {
    ManualLoader<String, String> loader = new ManualLoader<>();
    CompletableFuture<String> caller = cache.here().get(write.key(), loader).toFuture();
    loader.call(1);

    write.run(writer, cache.redis());
    loader.call(1).complete(loaded);

    assertThat(await(caller)).as("the caller, after %s", write).isIn(loaded, write.leaves());
    assertThat(await(cache.there().get(write.key(), loading("reloaded"))))
        .as("the entry, after %s", write)
        .isEqualTo(requireNonNullElse(write.leaves(), "reloaded"));
  }

  @Promise
  void aBulkLoadStoresOnlyTheKeysThatWereNotOvertaken(Setup setup) {
    SharedCache cache = setup.cache();
    ManualLoader<Set<String>, Map<String, String>> bulk = new ManualLoader<>();
    CompletableFuture<Map<String, String>> all = cache.here().getAll(keys(3), bulk).toFuture();
    bulk.call(1);

    await(cache.there().invalidate("k0"));
    await(cache.there().put("k1", "written"));
    bulk.call(1).complete(valuesOf(keys(3)));
    await(all);

    assertThat(await(cache.there().get("k0"))).isNull();
    assertThat(await(cache.there().get("k1"))).isEqualTo("written");
    assertThat(await(cache.there().get("k2"))).isEqualTo("value of k2");
  }

  @Promise
  void anOvertakenLoadNeitherTakesNorFreesItsSuccessorsLease(Setup setup) {
    SharedCache cache = setup.cache();
    for (boolean fails : List.of(false, true)) {
      String key = "fails-" + fails;
      ManualLoader<String, String> loader = new ManualLoader<>();
      CompletableFuture<String> overtaken =
          cache.here().get(key, loader).onErrorComplete().toFuture();
      loader.call(1);
      await(cache.there().invalidate(key));
      CompletableFuture<String> successor = cache.there().get(key, loader).toFuture();
      loader.call(2);

      if (fails) {
        loader.call(1).fail(new IOException());
      } else {
        loader.call(1).complete("old");
      }
      await(overtaken);
      assertThat(await(cache.here().get(key))).isNull();
      loader.call(2).complete("new");

      assertThat(await(successor)).isEqualTo("new");
      cache.awaitValue(key, "new");
    }
  }

  @Promise
  void anOvertakenReloadOfAnAgedEntryIsNotStored(Setup setup) {
    SharedCache cache = setup.cache();
    for (Write write : Write.on(setup)) {
      // Just past its deadline: by the options, this is a miss, a stale answer or a revalidation.
      await(cache.here().put(write.key(), "aged", cache.redis().now().plus(Fleet.TTL)));
      cache.redis().age(write.key(), Fleet.TTL.plusSeconds(1));
      ManualLoader<String, String> loader = new ManualLoader<>();

      CompletableFuture<String> caller =
          cache.here().get(write.key(), loader.onceThen(loading("reloaded"))).toFuture();
      loader.call(1);
      long refused = cache.here().stats().refusedCommits();

      write.run(cache.there(), cache.redis());
      loader.call(1).complete("old");
      await(caller);
      awaitCount(cache.here(), CacheStats::refusedCommits, refused + 1);

      assertThat(await(cache.there().get(write.key(), loading("reloaded"))))
          .as("the entry, after %s", write)
          .isEqualTo(requireNonNullElse(write.leaves(), "reloaded"));
    }
  }
}

package dev.rekindle.values;

import static dev.rekindle.contract.Fleet.uniqueName;
import static dev.rekindle.contract.Loaders.loading;
import static dev.rekindle.contract.Loaders.unexpected;
import static dev.rekindle.contract.Waits.await;
import static dev.rekindle.contract.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.CacheBuilder;
import dev.rekindle.Codec;
import dev.rekindle.ReactiveCache;
import dev.rekindle.Rekindle;
import dev.rekindle.TypeToken;
import dev.rekindle.contract.Fleet;
import dev.rekindle.contract.ManualLoader;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Every caller empties the list that it gets, and no other caller notices. */
@ParameterizedClass
@ValueSource(booleans = {false, true})
class OwnObjectsTest {
  private static final Type LIST = new TypeToken<List<String>>() {}.type();
  private static final List<String> WHOLE = List.of("a", "b");

  @AutoClose static final Fleet FLEET = Fleet.onOwnServer();

  @Parameter boolean json;

  private final String name = uniqueName();

  record Price(long cents, String currency) {}

  private <V> CacheBuilder<String, V> cache(Rekindle instance, Type type) {
    Codec<V> codec = json ? Codec.json(type) : Codec.of(type);
    return instance.cache(name, String.class, codec).ttl(Fleet.TTL);
  }

  private CacheBuilder<String, List<String>> lists(Rekindle instance) {
    return cache(instance, LIST);
  }

  /** Returns what the list held when the caller got it. */
  private static Mono<List<String>> emptied(Mono<List<String>> read) {
    return read.map(list -> {
      List<String> seen = List.copyOf(list);
      list.clear();
      return seen;
    });
  }

  @Test
  void throughTheNearCache() {
    ReactiveCache<String, List<String>> cache = lists(FLEET.here()).nearCache(10).build();
    await(emptied(cache.get("k", loading(new ArrayList<>(WHOLE)))));

    eventually(() -> {
      assertThat(await(emptied(cache.get("k", unexpected())))).isEqualTo(WHOLE);
      assertThat(cache.stats().nearHits()).isGreaterThan(2);
    });
    assertThat(
            await(emptied(cache.getAll(List.of("k"), _ -> Mono.empty()).map(all -> all.get("k")))))
        .isEqualTo(WHOLE);
    assertThat(await(cache.get("k"))).isEqualTo(WHOLE);
  }

  @Test
  void throughASharedRead() {
    ReactiveCache<String, List<String>> cache = lists(FLEET.here()).build();
    await(cache.put("k", new ArrayList<>(WHOLE)));

    assertThat(await(Flux.range(0, 200).flatMap(_ -> emptied(cache.get("k"))).collectList()))
        .hasSize(200)
        .containsOnly(WHOLE);
  }

  @Test
  void throughASharedLoad() {
    ReactiveCache<String, List<String>> cache = lists(FLEET.here()).build();
    ManualLoader<String, List<String>> loader = new ManualLoader<>();
    List<CompletableFuture<List<String>>> callers =
        Stream.generate(() -> emptied(cache.get("k", loader)).toFuture()).limit(5).toList();
    eventually(() -> assertThat(cache.stats().coalesced()).isEqualTo(4));

    loader.call(1).complete(new ArrayList<>(WHOLE));

    assertThat(callers).map(caller -> await(caller)).containsOnly(WHOLE);
    assertThat(await(lists(FLEET.there()).build().get("k"))).isEqualTo(WHOLE);
    assertThat(loader.count()).isOne();
  }

  @Test
  void aBulkLoadThatGivesTwoKeysOneObjectStoresBoth() {
    ReactiveCache<String, List<String>> cache = lists(FLEET.here()).nearCache(10).build();
    List<String> both = new ArrayList<>(WHOLE);

    await(cache.getAll(List.of("j", "k"), _ -> Mono.just(Map.of("j", both, "k", both))))
        .values()
        .forEach(List::clear);

    assertThat(await(cache.getAll(List.of("j", "k"), _ -> Mono.empty())))
        .isEqualTo(Map.of("j", WHOLE, "k", WHOLE));
  }

  @Test
  void anImmutableValueIsOneObjectForAllNearHits() {
    ReactiveCache<String, Price> cache =
        this.<Price>cache(FLEET.here(), Price.class).nearCache(10).build();
    await(cache.put("k", new Price(5, "EUR")));

    eventually(() -> assertThat(await(cache.get("k"))).isNotNull().isSameAs(await(cache.get("k"))));
  }

  @Test
  void callersWhoWaitedForAValueThatCannotBeStoredLoadForThemselves() {
    ReactiveCache<String, List<String>> here = lists(FLEET.here()).maxValueBytes(4).build();
    ReactiveCache<String, List<String>> there = lists(FLEET.there()).maxValueBytes(4).build();
    ManualLoader<String, List<String>> loader = new ManualLoader<>();
    CompletableFuture<List<String>> first = here.get("k", loader).toFuture();
    loader.call(1);
    CompletableFuture<List<String>> near = here.get("k", loading(List.of("near"))).toFuture();
    CompletableFuture<List<String>> far = there.get("k", loading(List.of("far"))).toFuture();
    eventually(() -> assertThat(here.stats().coalesced()).isOne());
    eventually(() -> assertThat(there.stats().leaseWaits()).isOne());

    loader.call(1).complete(WHOLE);

    assertThat(await(first)).isSameAs(WHOLE);
    assertThat(await(near)).containsExactly("near");
    assertThat(await(far)).containsExactly("far");
    assertThat(here.stats().unstorable()).isPositive();
    eventually(() -> assertThat(FLEET.keyspace(here).keys()).isEmpty());
  }
}

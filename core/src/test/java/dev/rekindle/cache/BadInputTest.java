package dev.rekindle.cache;

import static dev.rekindle.contract.Fleet.TTL;
import static dev.rekindle.contract.Fleet.strings;
import static dev.rekindle.contract.Fleet.uniqueName;
import static dev.rekindle.contract.Loaders.keys;
import static dev.rekindle.contract.Loaders.loading;
import static dev.rekindle.contract.Loaders.unexpected;
import static dev.rekindle.contract.Loaders.valuesOf;
import static dev.rekindle.contract.Waits.await;
import static dev.rekindle.contract.Waits.eventually;
import static dev.rekindle.contract.Waits.failureOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;

import dev.rekindle.CacheBuilder;
import dev.rekindle.ReactiveCache;
import dev.rekindle.contract.Loaders;
import dev.rekindle.contract.SharedCache;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import reactor.core.publisher.Mono;

class BadInputTest extends OnOneServer {

  private CacheBuilder<String, String> builder() {
    return strings(fleet.here(), uniqueName());
  }

  private static void assertRefused(SharedCache cache, String cause, Mono<?>... calls) {
    for (Mono<?> call : calls) {
      assertThat(failureOf(call))
          .isInstanceOf(IllegalArgumentException.class)
          .hasMessageContaining(cause);
    }
    eventually(() -> assertThat(cache.redis().keys()).isEmpty());
  }

  @Behaviour
  void aNullArgumentThrowsAtTheCallAndIsNamed() {
    ReactiveCache<String, String> cache = fleet.cache().here();
    List<Map.Entry<String, ThrowingCallable>> calls =
        List.of(
            Map.entry("key", () -> cache.get(null)),
            Map.entry("key", () -> cache.get(null, loading("v"))),
            Map.entry("loader", () -> cache.get("k", null)),
            Map.entry("keys", () -> cache.getAll(null, Loaders::loadAll)),
            Map.entry("loader", () -> cache.getAll(keys(1), null)),
            Map.entry("key", () -> cache.put(null, "v")),
            Map.entry("value", () -> cache.put("k", null)),
            Map.entry("ttl", () -> cache.put("k", "v", (Duration) null)),
            Map.entry("deadline", () -> cache.put("k", "v", (Instant) null)),
            Map.entry("entries", () -> cache.putAll(null)),
            Map.entry("value", () -> cache.putIfAbsent("k", null)),
            Map.entry("ttl", () -> cache.expire("k", null)),
            Map.entry("key", () -> cache.remainingTtl(null)),
            Map.entry("key", () -> cache.remove(null)),
            Map.entry("key", () -> cache.invalidate(null)),
            Map.entry("keys", () -> cache.invalidateAll(null)),
            Map.entry("tag", () -> cache.invalidateTag(null)),
            Map.entry("loader", () -> cache.keepWarm(keys(1), null)));

    calls.forEach(call ->
        assertThatNullPointerException()
            .isThrownBy(call.getValue())
            .withMessageContaining(call.getKey()));
  }

  @Behaviour
  void aNullInsideABatchFailsItWithNothingWritten() {
    SharedCache cache = fleet.cache();
    await(cache.here().put("kept", "v"));
    Map<String, String> entries = new LinkedHashMap<>(valuesOf(keys(3)));
    entries.put("last", null);
    List<Supplier<Mono<?>>> calls =
        List.of(
            () -> cache.here().putAll(entries),
            () -> cache.here().invalidateAll(Arrays.asList("kept", null)),
            () -> cache.here().getAll(Arrays.asList("k", null), Loaders::loadAll));

    for (Supplier<Mono<?>> call : calls) {
      assertThat(failureOf(Mono.defer(call::get))).isInstanceOf(NullPointerException.class);
    }

    assertThat(await(cache.here().get("kept"))).isEqualTo("v");
    assertThat(cache.redis().keys()).hasSize(1);
  }

  @Behaviour
  void aTtlMustBePositiveAndMustNotOverflow() {
    SharedCache cache = fleet.cache();

    for (Duration ttl :
        List.of(
            Duration.ZERO,
            Duration.ofNanos(-1),
            Duration.ofDays(36_501),
            ChronoUnit.FOREVER.getDuration())) {
      assertRefused(
          cache, ttl.toString(), cache.here().put("k", "v", ttl), cache.here().expire("k", ttl));
      assertThatIllegalArgumentException()
          .isThrownBy(() -> builder().ttl(ttl))
          .withMessageContaining("ttl");
    }
    assertRefused(
        cache,
        "deadline",
        cache.here().put("k", "v", Instant.MAX),
        cache.here().put("k", "v", Instant.MIN));
  }

  @Behaviour
  void aKeyMayHaveFourKibibytesAndNoMore() {
    SharedCache cache = fleet.cache();
    String longest = "é".repeat(2_048);
    String key = longest + "x";

    assertRefused(
        cache,
        "key",
        cache.here().get(key),
        cache.here().get(key, unexpected()),
        cache.here().getAll(List.of("fine", key), unexpected()),
        cache.here().put(key, "v"),
        cache.here().putAll(valuesOf(List.of("fine", key))),
        cache.here().invalidate(key));
    assertThat(await(cache.here().put(longest, "v").then(cache.there().get(longest))))
        .isEqualTo("v");
  }

  @Behaviour
  void aValueMayHaveThirtyTwoMebibytesByDefault() {
    SharedCache cache = fleet.cache();
    String largest = "x".repeat(32 << 20);

    assertRefused(cache, "maxValueBytes", cache.here().put("k", largest + "x"));
    assertThat(await(cache.here().put("k", largest).then(cache.there().remove("k"))).length())
        .isEqualTo(32 << 20);
  }

  @Behaviour
  void theValueLimitIsAdjustableAndAppliesToEveryWrite() {
    SharedCache cache = fleet.cache(options -> options.maxValueBytes(4));

    assertRefused(
        cache,
        "maxValueBytes",
        cache.here().putIfAbsent("k", "12345"),
        cache.here().putAll(Map.of("a", "1", "b", "12345", "c", "1")));
    assertThat(await(cache.here().get("k", loading("12345")))).isEqualTo("12345");
    assertThat(cache.here().stats().unstorable()).isOne();
  }

  @Behaviour
  void tagsAreLimitedInNumberAndLength() {
    SharedCache many = fleet.cache(options -> options.tags((key, value) -> keys(257)));
    SharedCache lengthy = fleet.cache(options -> options.tags((key, value) -> List.of(value)));
    String tooLong = "t".repeat(1_025);

    assertRefused(many, "tags", many.here().put("k", "v"));
    assertRefused(
        lengthy, "tag", lengthy.here().put("k", tooLong), lengthy.here().invalidateTag(tooLong));
  }

  @Behaviour
  void invalidateTagNeedsATagFunction() {
    assertThat(failureOf(fleet.cache().here().invalidateTag("t")))
        .isInstanceOf(IllegalStateException.class)
        .hasMessageContaining("tags");
  }

  @Behaviour
  void anIllegalNameIsRefused() {
    for (String name : List.of("", "a".repeat(513))) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> strings(fleet.here(), name))
          .withMessageContaining("name");
    }
  }

  @Behaviour
  void aKeyTypeWithoutAStableEncodingIsRefusedAtBuild() {
    record Holder(List<Object> parts) {}

    for (Class<?> type : List.of(Object.class, byte[].class, List.class, Holder.class)) {
      CacheBuilder<?, String> builder =
          fleet.here().cache(uniqueName(), type, String.class).ttl(TTL);
      assertThatIllegalArgumentException()
          .isThrownBy(builder::build)
          .withMessageContaining("KeyCodec");
    }
  }

  @Behaviour
  void missingOrContradictoryOptionsAreRefusedAtBuild() {
    Map<String, CacheBuilder<String, String>> builders =
        Map.of(
            "ttl", builder(),
            "neverExpire", builder().ttl(TTL).neverExpire(),
            "revalidateEvery", builder().neverExpire().refreshAhead(),
            "softTimeout", builder().ttl(TTL).softTimeout(Duration.ofMinutes(1), TTL));

    builders.forEach((cause, builder) ->
        assertThatIllegalStateException().isThrownBy(builder::build).withMessageContaining(cause));
  }

  @Behaviour
  void anOptionOutOfRangeIsRefusedByName() {
    Map<String, ThrowingCallable> options =
        Map.of(
            "refreshAhead", () -> builder().refreshAhead(Double.NaN),
            "nearCache", () -> builder().nearCache(0),
            "maxConcurrentLoads", () -> builder().maxConcurrentLoads(0),
            "schemaVersion", () -> builder().schemaVersion(65_536),
            "maxValueBytes", () -> builder().maxValueBytes(0),
            "leaseTime", () -> builder().leaseTime(Duration.ZERO),
            "cacheAbsent", () -> builder().cacheAbsent(Duration.ofSeconds(-1)),
            "concurrency", () -> fleet.cache().here().keepWarm(keys(1), loading("v"), 0));

    options.forEach((name, call) ->
        assertThatIllegalArgumentException().isThrownBy(call).withMessageContaining(name));
  }

  @Behaviour
  void changingABuilderDoesNotChangeTheCacheItBuilt() {
    CacheBuilder<String, String> builder = builder().ttl(TTL).noJitter();
    ReactiveCache<String, String> cache = builder.build();

    builder
        .ttl(Duration.ofSeconds(1))
        .maxValueBytes(1)
        .cacheAbsent(TTL)
        .tags((key, value) -> keys(300));

    await(cache.get("k", key -> Mono.empty()));
    assertThat(await(cache.get("k", loading("value")))).isEqualTo("value");
    assertThat(fleet.keyspace(cache).lifetime("k")).isEqualTo(TTL);
  }
}

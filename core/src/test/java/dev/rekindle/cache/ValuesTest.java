package dev.rekindle.cache;

import static dev.rekindle.contract.Fleet.TTL;
import static dev.rekindle.contract.Fleet.strings;
import static dev.rekindle.contract.Fleet.uniqueName;
import static dev.rekindle.contract.Loaders.loading;
import static dev.rekindle.contract.Loaders.unexpected;
import static dev.rekindle.contract.SharedCache.awaitCount;
import static dev.rekindle.contract.Waits.await;
import static dev.rekindle.contract.Waits.eventually;
import static dev.rekindle.contract.Waits.failureOf;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import dev.rekindle.CacheStats;
import dev.rekindle.Codec;
import dev.rekindle.CodecException;
import dev.rekindle.ReactiveCache;
import dev.rekindle.Rekindle;
import dev.rekindle.TypeToken;
import dev.rekindle.contract.ManualLoader;
import dev.rekindle.contract.SharedCache;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.Period;
import java.time.ZonedDateTime;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

class ValuesTest extends OnOneServer {
  record Product(
      long id, String name, BigDecimal price, List<String> labels, Optional<String> note) {}

  record Times(
      Instant instant,
      LocalDate date,
      LocalDateTime local,
      OffsetDateTime offset,
      ZonedDateTime zoned,
      Duration duration,
      Period period) {}

  record Box<T>(T content) {}

  record Before(String name) {}

  record After(String name, int stock) {}

  record Renamed(String title) {}

  @JsonInclude(JsonInclude.Include.NON_NULL)
  record Sparse(String name, @JsonIgnore String scratch) {}

  record Derived(List<String> items) {
    public boolean isEmpty() {
      return items.isEmpty();
    }
  }

  @JsonTypeInfo(use = JsonTypeInfo.Id.NAME)
  sealed interface Shape {}

  record Circle(double radius) implements Shape {}

  @JsonTypeInfo(use = JsonTypeInfo.Id.CLASS)
  interface Open {}

  record Named(String secret) implements Open {}

  private static final Product LAMP =
      new Product(
          Long.MAX_VALUE, "lamp \"😀\"", new BigDecimal("19.90"), List.of("new"), Optional.empty());

  private static <V> ReactiveCache<String, V> cache(
      Rekindle rekindle, String name, Codec<V> codec) {
    return rekindle.cache(name, String.class, codec).ttl(TTL).build();
  }

  private <V> void assertSurvives(Codec<V> codec, V value) {
    String name = uniqueName();
    await(cache(fleet.here(), name, codec).put("k", value));
    assertThat(await(cache(fleet.there(), name, codec).get("k"))).isEqualTo(value);
  }

  @Behaviour
  void recordsAndSealedTypesSurviveTheRoundTrip() {
    assertSurvives(Codec.of(Product.class), LAMP);
    assertSurvives(Codec.of(Shape.class), new Circle(1.5));
    assertSurvives(Codec.of(Double.class), Double.NaN);
  }

  @Behaviour
  void genericsAndImmutableCollectionsSurviveTheRoundTrip() {
    assertSurvives(Codec.of(new TypeToken<List<Product>>() {}), List.of(LAMP));
    assertSurvives(Codec.of(new TypeToken<List<Product>>() {}), List.of());
    assertSurvives(
        Codec.of(new TypeToken<Map<Long, Set<DayOfWeek>>>() {}),
        Map.of(1L, Set.of(DayOfWeek.MONDAY)));
    assertSurvives(Codec.of(new TypeToken<Box<Box<Long>>>() {}), new Box<>(new Box<>(7L)));
  }

  @Behaviour
  void optionalsSurviveTheRoundTrip() {
    Codec<Optional<Product>> codec = Codec.of(new TypeToken<Optional<Product>>() {});

    assertSurvives(codec, Optional.of(LAMP));
    assertSurvives(codec, Optional.empty());
  }

  @Behaviour
  void timesKeepTheirZoneAndPrecision() {
    ZonedDateTime time = ZonedDateTime.parse("2031-10-26T02:30:00.123456789+01:00[Europe/Paris]");

    assertSurvives(
        Codec.of(Times.class),
        new Times(
            time.toInstant(),
            time.toLocalDate(),
            time.toLocalDateTime(),
            time.toOffsetDateTime(),
            time,
            Duration.ofNanos(1),
            Period.ofMonths(14)));
  }

  @Behaviour
  void stringsAndBytesAreStoredAsTheyAre() {
    SharedCache cache = fleet.cache();
    await(cache.here().put("k", "plain \"text\""));
    byte[] large = new byte[3 << 20];
    new Random(3).nextBytes(large);

    assertThat(cache.redis().payload("k")).isEqualTo("plain \"text\"");
    KeysTest.ODD.forEach(text -> assertSurvives(Codec.of(String.class), text));
    assertSurvives(Codec.of(byte[].class), new byte[0]);
    assertSurvives(Codec.of(byte[].class), large);
  }

  @Behaviour
  void jsonNamesNoClassAndAStoredClassNameIsNeverUsed() {
    SharedCache raw = fleet.cache();
    await(
        cache(fleet.here(), raw.here().name(), Codec.json(Before.class)).put("k", new Before("n")));
    assertThat(raw.redis().payload("k")).isEqualTo("{\"name\":\"n\"}");

    await(raw.here().put("k", "{\"@class\":\"" + Named.class.getName() + "\",\"secret\":\"s\"}"));

    assertThat(await(cache(fleet.here(), raw.here().name(), Codec.json(Open.class)).get("k")))
        .isNull();
  }

  @Behaviour
  void aValueThatTheCurrentClassCannotReadIsACountedMissThatALoadReplaces() {
    SharedCache raw = fleet.cache();
    ReactiveCache<String, After> current =
        cache(fleet.there(), raw.here().name(), Codec.of(After.class));
    After loaded = new After("n", 3);

    for (String stored : List.of("{\"name\":\"n\"}", "[1]", "not JSON", "null", "")) {
      await(raw.here().put("k", stored));
      long unreadable = current.stats().unreadable();

      assertThat(await(current.get("k"))).as(stored).isNull();
      assertThat(await(current.get("k", loading(loaded)))).as(stored).isEqualTo(loaded);
      assertThat(await(current.get("k", unexpected()))).isEqualTo(loaded);
      assertThat(current.stats().unreadable()).isGreaterThan(unreadable);
    }
  }

  @Behaviour
  void aRenamedFieldIsAMissRatherThanANull() {
    String name = uniqueName();
    await(cache(fleet.here(), name, Codec.of(Before.class)).put("k", new Before("n")));

    assertThat(await(cache(fleet.there(), name, Codec.of(Renamed.class)).get("k"))).isNull();
  }

  @Behaviour
  void releasesWithDifferentSchemaVersionsNeverReadEachOtherButShareInvalidations() {
    String name = uniqueName();
    ReactiveCache<String, String> older = strings(fleet.here(), name).ttl(TTL).build();
    ReactiveCache<String, String> newer =
        strings(fleet.there(), name).ttl(TTL).schemaVersion(65_535).build();
    await(older.put("k", "in cents"));

    assertThat(await(newer.get("k"))).isNull();
    assertThat(await(newer.get("k", loading("in euros")))).isEqualTo("in euros");
    assertThat(await(older.get("k"))).isNull();
    assertThat(await(older.remove("k"))).isNull();
    assertThat(await(newer.get("k"))).isNull();
  }

  @Behaviour
  void aWaiterLoadsForItselfWhenTheHolderStoresAnotherSchemaVersion() {
    SharedCache cache = fleet.cache();
    ReactiveCache<String, String> newer =
        strings(fleet.there(), cache.here().name()).ttl(TTL).schemaVersion(1).build();
    ManualLoader<String, String> loader = new ManualLoader<>();
    CompletableFuture<String> holder = cache.here().get("k", loader).toFuture();
    loader.call(1);
    CompletableFuture<String> waiter = newer.get("k", loading("in euros")).toFuture();
    awaitCount(newer, CacheStats::leaseWaits, 1);

    loader.call(1).complete("in cents");

    assertThat(await(holder)).isEqualTo("in cents");
    assertThat(await(waiter)).isEqualTo("in euros");
  }

  @Behaviour
  void aValueThatCannotBeEncodedFailsWithoutBeingQuotedOrStored() {
    Codec<String> broken =
        new Codec<>() {
          @Override
          public byte[] encode(String value) {
            throw new IllegalArgumentException("cannot encode " + value);
          }

          @Override
          public String decode(byte[] bytes) {
            return new String(bytes, UTF_8);
          }
        };
    ReactiveCache<String, String> cache = cache(fleet.here(), uniqueName(), broken);

    assertThat(failureOf(cache.put("k", "secret")))
        .isInstanceOf(CodecException.class)
        .hasMessageNotContaining("secret")
        .hasNoCause();
    assertThat(await(cache.get("k", loading("secret")))).isEqualTo("secret");
    eventually(() -> assertThat(fleet.keyspace(cache).keys()).isEmpty());
  }

  /** Throws as a codec written in Kotlin does. */
  @SuppressWarnings("unchecked")
  private static <T extends Throwable> String undeclared(Throwable error) throws T {
    throw (T) error;
  }

  @Behaviour
  void whateverADecoderThrowsIsAMissThatALoadReplaces() {
    for (Throwable thrown :
        List.of(new IOException(), new NoClassDefFoundError(), new StackOverflowError())) {
      Codec<String> picky =
          new Codec<>() {
            @Override
            public byte[] encode(String value) {
              return value.getBytes(UTF_8);
            }

            @Override
            public String decode(byte[] bytes) {
              return bytes.length == 0 ? undeclared(thrown) : new String(bytes, UTF_8);
            }
          };
      ReactiveCache<String, String> cache = cache(fleet.here(), uniqueName(), picky);
      await(cache.putAll(Map.of("k", "", "removed", "")));

      assertThat(await(cache.get("k"))).isNull();
      assertThat(await(cache.get("k", loading("v")))).isEqualTo("v");
      assertThat(await(cache.remove("removed"))).isNull();
    }
  }

  @Behaviour
  void jsonRecordsWithNullOmittedOrDerivedPropertiesAreStillHits() {
    assertSurvives(Codec.json(Before.class), new Before(null));
    assertSurvives(Codec.json(Sparse.class), new Sparse(null, null));
    assertSurvives(Codec.json(Derived.class), new Derived(List.of()));
  }
}

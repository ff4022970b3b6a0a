package dev.rekindle.values;

import static dev.rekindle.contract.Fleet.uniqueName;
import static dev.rekindle.contract.Waits.await;
import static dev.rekindle.contract.Waits.failureOf;
import static dev.rekindle.values.Format.COPIES;
import static dev.rekindle.values.Format.DATA;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.rekindle.CacheBuilder;
import dev.rekindle.Codec;
import dev.rekindle.CodecException;
import dev.rekindle.ExpiringCache;
import dev.rekindle.ReactiveCache;
import dev.rekindle.TypeToken;
import dev.rekindle.contract.Fleet;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** One release writes with the classes in {@link Old}, and the next reads with its own. */
class ChangedClassesTest {
  @AutoClose static final Fleet FLEET = Fleet.onOwnServer();

  interface Old {
    enum State {
      OPEN,
      PAID
    }

    record Line(String sku, int count) {}

    sealed interface Payment {}

    record Card(String number) implements Payment {}

    record Voucher(String number) implements Payment {}

    @SuppressWarnings("ArrayRecordComponent")
    record Order(long id, List<Line> lines, Line[] returned, State state, Payment payment) {}

    record Addresses(Line billing, Line shipping) {}

    class Bean {
      public String name = "lamp";
    }
  }

  enum Status {
    DRAFT,
    PAID,
    OPEN
  }

  record Position(int count, String sku) {}

  sealed interface Tender permits Voucher, Card {}

  record Card(String number) implements Tender {}

  record Voucher(String number) implements Tender {}

  @SuppressWarnings("ArrayRecordComponent")
  record Purchase(
      long id, List<Position> lines, Position[] returned, Status state, Tender payment) {}

  record Grown(String sku, int count, long cents, String note, Optional<String> gift) {}

  record Shipping(Position shipping) {}

  static class Bean {
    public String name;
    public String title;
    public int retries = 3;
  }

  private static <V> CacheBuilder<String, V> cache(String name, Codec<V> codec) {
    return FLEET.here().cache(name, String.class, codec);
  }

  private static <O, V> ReactiveCache<String, V> reader(
      Format format, Codec<O> then, O value, Codec<V> now) {
    String name = uniqueName();
    await(format.build(cache(name, then)).put("k", value));
    return format.build(cache(name, now));
  }

  private static <O, V> V read(Format format, Codec<O> then, O value, Codec<V> now) {
    return await(reader(format, then, value, now).get("k"));
  }

  @ParameterizedTest
  @EnumSource
  void movedRenamedAndReorderedClassesStillRead(Format format) {
    Old.Line line = new Old.Line("lamp", 2);
    Old.Order order =
        new Old.Order(
            7,
            Collections.unmodifiableList(new ArrayList<>(List.of(line))),
            new Old.Line[] {line},
            Old.State.OPEN,
            new Old.Voucher("1"));

    assertThat(
            read(
                format,
                Codec.of(new TypeToken<List<Old.Order>>() {}),
                List.of(order),
                Codec.of(new TypeToken<List<Purchase>>() {})))
        .singleElement()
        .usingRecursiveComparison()
        .withStrictTypeChecking()
        .isEqualTo(
            new Purchase(
                7,
                Collections.unmodifiableList(new ArrayList<>(List.of(new Position(2, "lamp")))),
                new Position[] {new Position(2, "lamp")},
                Status.OPEN,
                new Voucher("1")));
  }

  @Test
  void aCopyThatLacksAFieldIsACountedMiss() {
    Old.Line line = new Old.Line("lamp", 2);
    for (ReactiveCache<String, ?> cache :
        List.of(
            reader(COPIES, Codec.of(Old.Line.class), line, Codec.of(Grown.class)),
            reader(COPIES, Codec.of(Old.Bean.class), new Old.Bean(), Codec.of(Bean.class)),
            reader(COPIES, Codec.json(Old.Bean.class), new Old.Bean(), Codec.of(Bean.class)),
            reader(COPIES, Codec.json(Old.Bean.class), new Old.Bean(), Codec.json(Bean.class)))) {
      assertThat(await(cache.get("k"))).isNull();
      assertThat(cache.stats().unreadable()).isOne();
    }
  }

  @Test
  void dataThatLacksAFieldGetsItsDefault() {
    Old.Line line = new Old.Line("lamp", 2);
    for (Codec<Old.Line> then :
        List.<Codec<Old.Line>>of(Codec.of(Old.Line.class), Codec.json(Old.Line.class))) {
      assertThat(read(DATA, then, line, Codec.of(Grown.class)))
          .isEqualTo(new Grown("lamp", 2, 0, null, Optional.empty()));
    }
    assertThat(read(DATA, Codec.of(Old.Bean.class), new Old.Bean(), Codec.of(Bean.class)))
        .extracting("name", "title", "retries")
        .containsExactly("lamp", null, 3);
  }

  @Test
  void dataKeepsAnObjectThatARemovedFieldShared() {
    Old.Line both = new Old.Line("lamp", 2);

    assertThat(
            read(
                DATA,
                Codec.of(Old.Addresses.class),
                new Old.Addresses(both, both),
                Codec.of(Shipping.class)))
        .isEqualTo(new Shipping(new Position(2, "lamp")));
  }

  @Test
  void dataOfAnotherTypeIsAnErrorAndNotAWrongValue() {
    assertThat(failureOf(reader(DATA, Codec.of(Object.class), 5L, Codec.of(Bean.class)).get("k")))
        .isInstanceOf(CodecException.class);
  }

  @Test
  void anUpgradeConvertsOlderDataForReadsAndEvents() {
    String name = uniqueName();
    ReactiveCache<String, Old.Line> older = DATA.build(cache(name, Codec.of(Old.Line.class)));
    ExpiringCache<String, String> newer =
        cache(name, Codec.of(String.class))
            .ttl(Fleet.TTL)
            .reliableExpiry()
            .schemaVersion(1)
            .upgrade(0, Codec.of(Position.class), old -> old.count() + " x " + old.sku())
            .build();
    await(older.put("k", new Old.Line("lamp", 2)));
    await(older.put("due", new Old.Line("rug", 1), Duration.ofMillis(1)));

    assertThat(await(newer.get("k"))).isEqualTo("2 x lamp");
    assertThat(await(newer.expirations().next()).value()).isEqualTo("1 x rug");
  }

  @Test
  void anUpgradeFromTheCurrentVersionIsAMistake() {
    assertThatIllegalStateException()
        .isThrownBy(() ->
            COPIES.build(
                cache("same", Codec.of(String.class))
                    .upgrade(0, Codec.of(String.class), text -> text)))
        .withMessageContaining("raise schemaVersion");
  }

  @Test
  void theDefaultCodecInsideAnotherStillGivesDataTheLastingFormat() {
    Codec<Position> inner = Codec.of(Position.class);
    Codec<Position> wrapper =
        new Codec<>() {
          @Override
          public byte[] encode(Position value) {
            return (" " + new String(inner.encode(value), UTF_8)).getBytes(UTF_8);
          }

          @Override
          public Position decode(byte[] bytes) {
            return inner.decode(new String(bytes, UTF_8).strip().getBytes(UTF_8));
          }
        };
    ReactiveCache<String, Position> cache = reader(DATA, wrapper, new Position(2, "lamp"), wrapper);

    assertThat(FLEET.keyspace(cache).payload("k")).isEqualTo(" #1{\"count\":2,\"sku\":\"lamp\"}");
    assertThat(await(cache.get("k"))).isEqualTo(new Position(2, "lamp"));
  }
}

package dev.rekindle.internal.keys;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.rekindle.KeyCodec;
import dev.rekindle.TypeToken;
import java.io.File;
import java.io.Serializable;
import java.math.BigDecimal;
import java.net.InetAddress;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.sql.Timestamp;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.MonthDay;
import java.time.Period;
import java.time.Year;
import java.time.YearMonth;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Currency;
import java.util.Date;
import java.util.GregorianCalendar;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.SimpleTimeZone;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

@SuppressWarnings("JavaUtilDate")
class KeyCodecsTest {
  private static final String HERE = KeyCodecsTest.class.getName() + "$";

  sealed interface Node<T> {}

  record Leaf<T>(T value) implements Node<T> {}

  record Branch<T>(List<Node<T>> children, Set<T> labels, Map<T, Optional<Long>> sizes)
      implements Node<T> {}

  enum Stump implements Node<String> {
    PLAIN,
    WITH_A_BODY {}
  }

  /** Caches its hash, which depends on the JVM, and its text. */
  static final class Query {
    private final String text;
    private final DayOfWeek day;
    private final int hash;
    private transient String printed;

    Query(String text, DayOfWeek day) {
      this.text = text;
      this.day = day;
      this.hash = Objects.hash(text, day);
    }

    @Override
    public boolean equals(Object other) {
      return other instanceof Query query && text.equals(query.text) && day == query.day;
    }

    @Override
    public int hashCode() {
      return hash;
    }

    @Override
    public String toString() {
      printed = printed == null ? text + " on " + day : printed;
      return printed;
    }
  }

  /** Its fields only look like caches. */
  static final class Disguised {
    private final int id;
    private final transient String name;

    Disguised(int id, String name) {
      this.id = id;
      this.name = name;
    }

    @Override
    public boolean equals(Object other) {
      return other instanceof Disguised that && id == that.id && that.name.equals(name);
    }

    @Override
    public int hashCode() {
      return id;
    }
  }

  interface Open {}

  record Known(int id) implements Open {}

  static final class Single implements Open {
    static final Single INSTANCE = new Single();
  }

  static final class WithoutEquals {}

  static final class Hidden extends Random {
    private static final long serialVersionUID = 1L;

    @Override
    public boolean equals(Object other) {
      return other instanceof Hidden;
    }

    @Override
    public int hashCode() {
      return 1;
    }
  }

  private static <K> void assertComesBack(KeyCodec<K> codec, K key) {
    assertThat(codec.decode(codec.encode(key))).isEqualTo(key).hasSameHashCodeAs(key);
  }

  static Stream<Object> scalars() {
    ZonedDateTime repeated = ZonedDateTime.parse("2027-10-31T02:30+02:00[Europe/Berlin]");
    return Stream.of(
        new BigDecimal("1.50"),
        repeated,
        repeated.withLaterOffsetAtOverlap(),
        repeated.toOffsetDateTime(),
        LocalDateTime.of(2027, 1, 4, 0, 0),
        Year.of(7),
        YearMonth.of(2027, 1),
        MonthDay.of(2, 29),
        Duration.ofMillis(-1),
        Period.ofMonths(14),
        ZoneId.of("Asia/Tokyo"),
        ZoneOffset.ofHours(-3),
        new Date(-5),
        Timestamp.from(Instant.ofEpochSecond(7, 1)),
        Locale.ROOT,
        Locale.UK,
        Locale.of("ja", "JP", "JP"),
        Locale.forLanguageTag("zh-Hans"),
        Locale.forLanguageTag("de-Latn-DE-1996-u-co-phonebk"),
        Locale.forLanguageTag("th-u-nu-thai"),
        Currency.getInstance("EUR"),
        StandardCharsets.UTF_8,
        URI.create("urn:a(b)"),
        new File("a,b"),
        Path.of("[a]"),
        InetAddress.ofLiteral("127.0.0.1"),
        Query.class);
  }

  @ParameterizedTest
  @MethodSource("scalars")
  void aScalarComesBack(Object key) {
    assertComesBack(KeyCodecs.forType(key.getClass()), key);
  }

  @Test
  void aTimestampIsItsInstantInAnyTimeZoneAlsoAsADate() {
    Timestamp time = Timestamp.from(Instant.parse("2027-10-31T00:30:00.000000001Z"));

    assertThat(KeyWriter.text(time)).isEqualTo("2027-10-31T00:30:00.000000001Z");
    assertComesBack(KeyCodec.of(Date.class), time);
  }

  @Test
  void sealedAndGenericKeysComeBackAndHaveTheTextOfUntypedOnes() {
    KeyCodec<Node<String>> codec = KeyCodec.of(new TypeToken<>() {});
    Random random = new Random(5);
    for (int i = 0; i < 3_000; i++) {
      Node<String> key = node(random, 3);

      assertComesBack(codec, key);
      assertThat(codec.encode(key)).isEqualTo(KeyWriter.text(key));
    }
  }

  @Test
  void aDamagedTextIsEitherRefusedOrExactlyTheTextOfOneKey() {
    KeyCodec<Node<String>> codec = KeyCodec.of(new TypeToken<>() {});
    Random random = new Random(6);
    int accepted = 0;
    for (int i = 0; i < 3_000; i++) {
      StringBuilder text = new StringBuilder(codec.encode(node(random, 2)));
      int at = random.nextInt(text.length());
      text.replace(at, at + random.nextInt(2), text(random));
      Node<String> key;
      try {
        key = codec.decode(text.toString());
      } catch (IllegalArgumentException _) {
        continue;
      }
      accepted++;
      assertThat(codec.encode(key)).isEqualTo(text.toString());
    }
    assertThat(accepted).isPositive();
  }

  private static Node<String> node(Random random, int depth) {
    if (depth == 0 || random.nextBoolean()) {
      return random.nextInt(4) == 0
          ? Stump.values()[random.nextInt(2)]
          : new Leaf<>(random.nextInt(5) == 0 ? null : text(random));
    }
    Branch<String> branch = new Branch<>(new ArrayList<>(), new LinkedHashSet<>(), new HashMap<>());
    for (int count = random.nextInt(3); count > 0; count--) {
      branch.children().add(node(random, depth - 1));
      branch.labels().add(text(random));
      branch.sizes().put(text(random), Optional.of(random.nextLong()).filter(size -> size > 0));
    }
    return branch;
  }

  private static String text(Random random) {
    String alphabet = KeyWriter.SYNTAX + "e0-";
    StringBuilder text = new StringBuilder();
    random
        .ints(random.nextInt(4), 0, alphabet.length())
        .forEach(i -> text.append(alphabet.charAt(i)));
    return text.toString();
  }

  @Test
  void aClassIsItsFieldsWithoutWhatTheyCache() {
    Query query = new Query("a,b", DayOfWeek.MONDAY);
    String text = "(" + HERE + "Query|(java.time.DayOfWeek|MONDAY),\\-,\\-,a\\,b)";

    assertThat(KeyWriter.text(query)).isEqualTo(text);
    assertThat(query).hasToString("a,b on MONDAY");
    assertThat(KeyWriter.text(query)).isEqualTo(text);
    assertComesBack(KeyCodec.of(Query.class), query);
  }

  @Test
  void aFieldThatEqualsNeedsIsNeverLeftOut() {
    assertThat(KeyWriter.text(new Disguised(7, "a"))).isEqualTo("(" + HERE + "Disguised|7,a)");
    assertComesBack(KeyCodec.of(Disguised.class), new Disguised(7, "a"));
  }

  @Test
  void containersOfDifferentKindsHaveDifferentTexts() {
    assertThat(
            List.of(
                List.of(),
                Set.of(),
                Map.of(),
                Optional.empty(),
                List.of(1),
                Optional.of(1),
                Map.of(1, 2),
                Set.of(List.of(1, 2)),
                Set.of("1|2")))
        .map(KeyWriter::text)
        .doesNotHaveDuplicates();
  }

  @Test
  void anUntypedKeyMayHoldAMethodACalendarOrAnEntry() throws Exception {
    Object key =
        Map.entry(
            String.class.getMethod("indexOf", String.class, int.class),
            GregorianCalendar.from(Instant.EPOCH.atZone(ZoneId.of("Asia/Tokyo"))));

    assertThat(KeyWriter.text(key))
        .isEqualTo(
            "(java.util.Map$Entry|"
                + "(java.lang.reflect.Method|java.lang.String,indexOf,[java.lang.String,int]),"
                + "(java.util.Calendar|gregory,1970-01-01T00:00:00Z,(java.util.TimeZone|Asia/Tokyo)))");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> KeyWriter.text(new SimpleTimeZone(1, "Asia/Tokyo")));
  }

  @Test
  void anOpenTypeTakesItsSubtypesAndNoOtherClass() {
    KeyCodec<Open> codec = KeyCodec.of(Open.class);

    assertComesBack(codec, new Known(1));
    assertComesBack(codec, Single.INSTANCE);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> codec.decode(KeyWriter.text(new Disguised(7, "a"))));
  }

  @Test
  void aKeyWithoutStableStateIsRefusedByName() {
    List<Object> cycle = new ArrayList<>();
    cycle.add(Arrays.asList(1, cycle));
    Map.<String, Object>of(
            "WithoutEquals cannot be part of a cache key: it has no equals",
            new Leaf<>(new WithoutEquals()),
            "Single cannot be part of a cache key: it has no equals",
            new Single(),
            "java.util.Random cannot be part of a cache key: its state cannot be read",
            new Hidden(),
            "it contains itself",
            cycle)
        .forEach((message, key) ->
            assertThatIllegalArgumentException()
                .isThrownBy(() -> KeyWriter.text(key))
                .withMessageContaining(message));
  }

  @Test
  void aTypeThatCannotBeReadBackIsRefusedAtOnce() {
    for (Class<?> type :
        List.of(Node.class, Number.class, Serializable.class, WithoutEquals.class, int[].class)) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> KeyCodec.of(type))
          .withMessageContainingAll(type.getTypeName(), "KeyCodec");
    }
  }

  @Test
  void aKeyOfAnotherTypeIsRefusedUnlessBothAreScalars() {
    assertThat(KeyCodecs.forType(Long.class).encode("42")).isEqualTo("42");
    for (Class<?> type : List.of(String.class, Stump.class, Known.class, Query.class)) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> KeyCodecs.forType(type).encode(DayOfWeek.MONDAY))
          .withMessageContainingAll(type.getName(), "DayOfWeek");
    }
  }

  record Sku(String brand, Integer number) {}

  record Shelf(Sku sku, DayOfWeek day, double height) {}

  /** The texts are those that version 0.1 wrote. */
  static Stream<Arguments> storedKeys() {
    return Stream.of(
        arguments("a,(b)\\", "a,(b)\\"),
        arguments(42L, "42"),
        arguments(new BigDecimal("1E+3"), "1E+3"),
        arguments(2e23, "2.0E23"),
        arguments(1.0f, "1.0"),
        arguments('(', "("),
        arguments(new UUID(1, 2), "00000000-0000-0001-0000-000000000002"),
        arguments(Instant.EPOCH, "1970-01-01T00:00:00Z"),
        arguments(DayOfWeek.MONDAY, "MONDAY"),
        arguments(new Sku("a,(b)\\[c]{d}=", 7), "a,(b)\\\\[c]{d}=:7"),
        arguments(new Sku("", null), ":\\0"),
        arguments(new Sku("null", 0), "null:0"),
        arguments(new Shelf(new Sku("a", 1), DayOfWeek.MONDAY, 1.5), "a\\:1:MONDAY:1.5"),
        arguments(new Shelf(null, null, 0), "\\0:\\0:0.0"));
  }

  @ParameterizedTest
  @MethodSource("storedKeys")
  @SuppressWarnings("unchecked")
  <K> void aKeyThatIsAlreadyStoredKeepsItsText(K key, String text) {
    KeyCodec<K> codec = KeyCodecs.forType((Class<K>) key.getClass());

    assertThat(codec.encode(key)).isEqualTo(text);
    assertThat(codec.decode(text)).isEqualTo(key);
  }
}

package dev.rekindle.values;

import static java.nio.charset.StandardCharsets.UTF_16;

import java.io.File;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.sql.Timestamp;
import java.time.*;
import java.time.chrono.JapaneseDate;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Makes random object graphs of subclasses, cycles, nulls, and the JDK's containers and values. */
@SuppressWarnings({"JdkObsolete", "JavaUtilDate", "UnusedVariable", "HidingField"})
final class Graphs {
  enum Size {
    SMALL,
    LARGE {}
  }

  record Pair(Object left, long number, List<String> labels, ZonedDateTime time, Size size) {}

  static class Node {
    Object content;
    Node link;
    List<Node> children;
    Map<String, Object> attributes;
    Pair pair;
    int number;
  }

  static class Branch extends Node {
    double weight;
    String number;
    transient Object scratch;
  }

  static final class Tags extends ArrayList<Object> {
    private static final long serialVersionUID = 1L;
    String owner;
  }

  private static final List<String> ZONES =
      List.copyOf(new TreeSet<>(ZoneId.getAvailableZoneIds()));

  private final Random random;
  private final List<Node> nodes = new ArrayList<>();

  Graphs(long seed) {
    this.random = new Random(seed);
  }

  Node node(int depth) {
    if (!nodes.isEmpty() && (depth <= 0 || nodes.size() > 30 || random.nextInt(3) == 0)) {
      return pick(nodes);
    }
    Node node = random.nextBoolean() ? new Node() : new Branch();
    nodes.add(node);
    node.number = random.nextInt();
    node.content = any(depth - 1);
    node.link = random.nextBoolean() ? node(depth - 1) : null;
    node.children = new ArrayList<>(some(() -> node(depth - 1)));
    node.attributes = map(new HashMap<>(), this::text, () -> any(depth - 1));
    node.pair = random.nextBoolean() ? null : pair();
    if (node instanceof Branch branch) {
      branch.weight = random.nextGaussian();
      branch.number = text();
      branch.scratch = leaf();
    }
    return node;
  }

  private Pair pair() {
    return new Pair(
        leaf(), random.nextLong(), some(this::text), zoned(), pick(List.of(Size.values())));
  }

  Object any(int depth) {
    return switch (random.nextInt(depth <= 0 ? 2 : 7)) {
      case 0 -> random.nextBoolean() ? null : pair();
      case 1, 2 -> leaf();
      case 3 -> node(depth);
      default -> container(depth - 1);
    };
  }

  private Object container(int depth) {
    Supplier<Object> present = () -> Objects.requireNonNullElse(any(depth), "");
    Function<Collection<Object>, Object> withNulls = all -> fill(all, () -> any(depth));
    Function<Collection<Object>, Object> withoutNulls = all -> fill(all, present);
    Function<Map<String, Object>, Map<String, Object>> named = all -> map(all, this::text, present);
    return oneOf(
        () -> withNulls.apply(new ArrayList<>()),
        () -> withNulls.apply(new LinkedList<>()),
        () -> withNulls.apply(new Vector<>()),
        () -> withNulls.apply(new Stack<>()),
        () -> withNulls.apply(new CopyOnWriteArrayList<>()),
        () -> withNulls.apply(Collections.synchronizedList(new ArrayList<>())),
        () -> withoutNulls.apply(new ArrayDeque<>()),
        () -> withoutNulls.apply(new ConcurrentLinkedQueue<>()),
        () -> withoutNulls.apply(new ConcurrentLinkedDeque<>()),
        () -> withoutNulls.apply(new LinkedBlockingQueue<>(9)),
        () -> withoutNulls.apply(new LinkedBlockingDeque<>()),
        () -> withoutNulls.apply(new ArrayBlockingQueue<>(9)),
        () -> some(() -> any(depth)),
        () -> List.copyOf(some(present)),
        () -> Arrays.asList(some(() -> any(depth)).toArray()),
        () -> Collections.unmodifiableList(new ArrayList<>(some(present))),
        () -> Collections.unmodifiableCollection(new ArrayList<>(some(present))),
        () -> Collections.checkedList(new ArrayList<>(some(this::text)), String.class),
        () -> Collections.singletonList(any(depth)),
        () -> Collections.singleton(text()),
        () -> Collections.singletonMap(text(), any(depth)),
        () -> Collections.nCopies(3, text()),
        Collections::emptyList,
        Collections::emptySet,
        Collections::emptyMap,
        Collections::emptyNavigableSet,
        () -> some(() -> any(depth)).toArray(),
        () -> some(() -> node(depth)).toArray(Node[]::new),
        () -> fill(new HashSet<>(), this::key),
        () -> fill(new LinkedHashSet<>(), this::key),
        () -> fill(new CopyOnWriteArraySet<>(), this::key),
        () -> fill(ConcurrentHashMap.newKeySet(), this::key),
        () -> fill(new TreeSet<>(), this::text),
        () -> fill(new TreeSet<String>(Comparator.reverseOrder()), this::text),
        () -> fill(new ConcurrentSkipListSet<>(String.CASE_INSENSITIVE_ORDER), this::text),
        () -> fill(new PriorityQueue<String>(Comparator.reverseOrder()), this::text),
        () -> fill(EnumSet.noneOf(DayOfWeek.class), () -> pick(List.of(DayOfWeek.values()))),
        () -> Set.copyOf(some(this::key)),
        () -> Collections.unmodifiableSet(new LinkedHashSet<>(some(this::key))),
        () -> Collections.unmodifiableSortedSet(new TreeSet<>(some(this::text))),
        () -> map(new HashMap<>(), this::key, () -> any(depth)),
        () -> map(new EnumMap<>(Size.class), () -> pick(List.of(Size.values())), present),
        () -> named.apply(new LinkedHashMap<>()),
        () -> named.apply(new Hashtable<>()),
        () -> named.apply(new ConcurrentHashMap<>()),
        () -> named.apply(new ConcurrentSkipListMap<>()),
        () -> named.apply(new TreeMap<>(String.CASE_INSENSITIVE_ORDER)),
        () -> named.apply(Collections.synchronizedMap(new LinkedHashMap<>())),
        () -> Map.copyOf(named.apply(new HashMap<>())),
        () -> Collections.unmodifiableMap(named.apply(new TreeMap<>())),
        () -> Map.entry(text(), present.get()),
        () -> new AbstractMap.SimpleEntry<>(text(), any(depth)),
        () -> Optional.ofNullable(any(depth)),
        () -> {
          Tags tags = new Tags();
          tags.owner = text();
          return withNulls.apply(tags);
        });
  }

  private Object key() {
    return oneOf(this::text, random::nextLong, this::zoned, () -> Size.LARGE);
  }

  private Object leaf() {
    ZonedDateTime time = zoned();
    return oneOf(
        this::text,
        random::nextBoolean,
        random::nextInt,
        random::nextLong,
        () -> (long) random.nextInt(9),
        () -> (byte) random.nextInt(),
        () -> (short) random.nextInt(),
        () -> (char) random.nextInt(),
        () -> Float.intBitsToFloat(random.nextInt()),
        () -> pick(List.of(-0.0, Double.NaN, Double.NEGATIVE_INFINITY, random.nextDouble())),
        () -> new BigInteger(130, random).negate(),
        () -> BigDecimal.valueOf(random.nextLong(), random.nextInt(-30, 30)),
        () -> new UUID(random.nextLong(), random.nextLong()),
        () -> pick(List.of(Size.values())),
        () -> time,
        time::toInstant,
        time::toLocalDate,
        time::toLocalTime,
        time::toLocalDateTime,
        time::toOffsetDateTime,
        time::getZone,
        time::getOffset,
        time::getMonth,
        () -> time.toOffsetDateTime().toOffsetTime(),
        () ->
            pick(
                List.of(
                    Instant.MIN,
                    Instant.MAX,
                    LocalDate.MIN,
                    LocalDateTime.MAX,
                    OffsetDateTime.MIN)),
        () -> Year.of(random.nextInt(-99_999, 99_999)),
        () -> YearMonth.of(random.nextInt(-20_000, 20_000), 2),
        () -> MonthDay.from(time),
        () -> Duration.ofNanos(random.nextLong() >> random.nextInt(64)),
        () -> Period.of(random.nextInt(), random.nextInt(), random.nextInt()),
        () -> JapaneseDate.of(2020, 1, 2),
        () -> Date.from(time.toInstant()),
        () -> Timestamp.from(time.toInstant()),
        () -> new java.sql.Date(time.toEpochSecond() * 1000),
        () -> new java.sql.Time(time.toEpochSecond() * 1000),
        () -> GregorianCalendar.from(time),
        () -> TimeZone.getTimeZone("Asia/Tokyo"),
        () ->
            pick(
                List.of(
                    Locale.ROOT,
                    Locale.of("en_US"),
                    Locale.forLanguageTag("sr-Latn-RS-u-nu-arab"))),
        () -> Currency.getInstance("EUR"),
        () -> UTF_16,
        () -> URI.create("https://example.org/a%20b?c#d"),
        () -> new File("a/b"),
        () -> Pattern.compile("a+", Pattern.CASE_INSENSITIVE),
        () -> BitSet.valueOf(new long[] {random.nextLong()}),
        () -> new StringBuilder(text()).reverse(),
        () -> new AtomicLong(random.nextLong()),
        () -> new AtomicReference<>(text()),
        () -> OptionalInt.of(random.nextInt()),
        OptionalLong::empty,
        () -> OptionalDouble.of(random.nextDouble()),
        () -> new IllegalStateException(text(), new java.io.IOException()),
        () -> pick(List.of(Node.class, int.class, String[].class)),
        () -> text().getBytes(UTF_16),
        () -> text().toCharArray(),
        () -> random.ints(3).toArray(),
        () -> new double[][] {random.doubles(2).toArray(), null});
  }

  private ZonedDateTime zoned() {
    ZonedDateTime repeatedHour = ZonedDateTime.parse("2031-10-26T02:30+02:00[Europe/Paris]");
    return random.nextInt(4) == 0
        ? repeatedHour.plusHours(random.nextInt(2))
        : Instant.ofEpochSecond(random.nextInt(), random.nextInt(1_000_000_000))
            .atZone(ZoneId.of(pick(ZONES)));
  }

  private String text() {
    return String.join(
        "", some(() -> pick(List.of("a", "B", "é", "😀", "\ud800", "\0", "\"", "@type"))));
  }

  @SafeVarargs
  private Object oneOf(Supplier<Object>... choices) {
    return choices[random.nextInt(choices.length)].get();
  }

  private <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  private <T> List<T> some(Supplier<T> item) {
    return IntStream.range(0, random.nextInt(4)).mapToObj(_ -> item.get()).toList();
  }

  private <T> Collection<T> fill(Collection<T> all, Supplier<T> item) {
    all.addAll(some(item));
    return all;
  }

  private <K> Map<K, Object> map(Map<K, Object> all, Supplier<K> key, Supplier<Object> value) {
    some(key).forEach(k -> all.put(k, value.get()));
    return all;
  }
}

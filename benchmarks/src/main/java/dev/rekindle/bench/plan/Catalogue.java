package dev.rekindle.bench.plan;

import static dev.rekindle.bench.peers.Contender.CAFFEINE;
import static dev.rekindle.bench.peers.Contender.JETCACHE;
import static dev.rekindle.bench.peers.Contender.KEYSPACE;
import static dev.rekindle.bench.peers.Contender.LETTUCE;
import static dev.rekindle.bench.peers.Contender.LETTUCE_TUNED;
import static dev.rekindle.bench.peers.Contender.MGET;
import static dev.rekindle.bench.peers.Contender.NONE;
import static dev.rekindle.bench.peers.Contender.REDISSON;
import static dev.rekindle.bench.peers.Contender.REDISSON_BUCKET;
import static dev.rekindle.bench.peers.Contender.REDISSON_TUNED;
import static dev.rekindle.bench.peers.Contender.REKINDLE;
import static dev.rekindle.bench.peers.Contender.SPRING;
import static dev.rekindle.bench.plan.Schedule.fresh;
import static dev.rekindle.bench.plan.Schedule.steady;
import static dev.rekindle.bench.work.Shape.USUAL;

import dev.rekindle.bench.peers.Annotated;
import dev.rekindle.bench.peers.Contender;
import dev.rekindle.bench.peers.Item;
import dev.rekindle.bench.plan.Cell.Setting;
import dev.rekindle.bench.work.Applications;
import dev.rekindle.bench.work.Expiry;
import dev.rekindle.bench.work.Expiry.Consumption;
import dev.rekindle.bench.work.Footprint;
import dev.rekindle.bench.work.Freshness;
import dev.rekindle.bench.work.InProcess;
import dev.rekindle.bench.work.Latency;
import dev.rekindle.bench.work.Metric;
import dev.rekindle.bench.work.Shape;
import dev.rekindle.bench.work.Stampede;
import dev.rekindle.bench.work.Throughput;
import dev.rekindle.bench.work.Web;
import dev.rekindle.bench.work.Workload;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** Every cell, in the order of a full run. */
public final class Catalogue {
  private static final Schedule BRIEF = steady(3, 400);

  /** On two cores, a WebFlux server reaches its speed only after about 25 s of load. */
  private static final Schedule WEB = steady(3, 1_000).after(15);

  /** Each library in its fastest form. Redisson's map cache runs a script for every call. */
  private static final Contender[] FASTEST = {LETTUCE, SPRING, JETCACHE, REDISSON_BUCKET};

  private static final Shape LIST = USUAL.withValueBytes(Item.LIST_BYTES).withKeys(2_000);

  private static final Duration SLOW_HANDLER = Duration.ofMillis(20);

  private static final Contender[] LOCKING = {LETTUCE, REDISSON, LETTUCE_TUNED};
  private static final Contender[] EXPIRING = {KEYSPACE, REDISSON, REDISSON_TUNED};

  public static final List<Cell> CELLS =
      Stream.of(targets(), breadth(), scenarios()).flatMap(List::stream).toList();

  private Catalogue() {}

  public static Cell cell(String name) {
    return select(List.of(name)).getFirst();
  }

  /** Returns the cells that match a name, a section or a prefix ending in {@code *}. */
  public static List<Cell> select(List<String> selectors) {
    for (String selector : selectors) {
      if (CELLS.stream().noneMatch(cell -> matches(cell, selector))) {
        throw new IllegalArgumentException(
            "no cell or section is called \"" + selector + "\": see --list");
      }
    }
    return CELLS.stream()
        .filter(cell ->
            selectors.isEmpty() || selectors.stream().anyMatch(selector -> matches(cell, selector)))
        .toList();
  }

  private static boolean matches(Cell cell, String selector) {
    return selector.endsWith("*")
        ? cell.name().startsWith(selector.substring(0, selector.length() - 1))
        : cell.name().equals(selector) || cell.section().id().equals(selector);
  }

  /** These must fit into ten minutes. */
  private static List<Cell> targets() {
    return List.of(
        target("hit", "Redis hit", BRIEF, Throughput.hits(USUAL), fastestAnd(LETTUCE_TUNED, MGET)),
        target(
            "hit-flatmap",
            "Hit through `flatMap`",
            BRIEF,
            Applications.hitsThroughFlatMap(),
            FASTEST),
        target(
            "hit-own-codec",
            "Hit, each library's own codec",
            BRIEF,
            Applications.hitsAsItComes(),
            SPRING,
            JETCACHE,
            REDISSON_BUCKET),
        target(
            "hit-1", "Hit, one at a time", BRIEF, Throughput.hits(USUAL.withInFlight(1)), FASTEST),
        target(
            "blocking",
            "Blocking `@Cacheable`, 200 threads",
            BRIEF,
            Applications.blockingHits(200, false),
            FASTEST),
        target(
            "blocking-virtual",
            "Blocking `@Cacheable`, 1,000 virtual threads",
            BRIEF,
            Applications.blockingHits(1_000, true),
            FASTEST),
        target("put", "Put", BRIEF, Throughput.puts(USUAL), fastestAnd(LETTUCE_TUNED)),
        target(
            "miss",
            "Miss, peers unprotected",
            BRIEF,
            Throughput.misses(USUAL, false),
            fastestAnd(LETTUCE_TUNED)),
        target("mix", "Zipf mix of reads, misses and writes", BRIEF, Applications.mix(), FASTEST),
        target(
            "near-flatmap",
            "Near hit through `flatMap`",
            BRIEF,
            Applications.nearHitsThroughFlatMap(),
            JETCACHE,
            REDISSON,
            CAFFEINE),
        target(
            "web-20", "WebFlux, 20 lookups a request", WEB, Web.requests(20), LETTUCE, JETCACHE));
  }

  private static List<Cell> breadth() {
    Shape large = USUAL.withValueBytes(1 << 20).withKeys(32).withInFlight(16);
    return List.of(
        cell(
            Section.BREADTH,
            "near",
            "Near hit, in JMH",
            Metric.RATE,
            fresh(1),
            InProcess.nearHits(false),
            JETCACHE,
            REDISSON,
            CAFFEINE),
        backlog("backlog", "Expiry events, through `expirations()`", Consumption.ONE_BY_ONE),
        backlog("backlog-handler", "Expiry events, through `onExpiry`", Consumption.HANDLER),
        backlog(
            "backlog-batches",
            "Expiry events, through `expirations()` in batches",
            Consumption.IN_BATCHES),
        cell(
                Section.BREADTH,
                "hit-cold",
                "Hit, a JVM's first 10 s",
                Metric.RATE,
                new Schedule(false, 0, 1, 10_000),
                Applications.coldHits(),
                FASTEST)
            .on(Setting.COLD),
        cell(
            Section.BREADTH,
            "web-1",
            "WebFlux, 1 lookup a request",
            Metric.RATE,
            WEB,
            Web.requests(1),
            JETCACHE,
            NONE),
        rate("hit-1ms", "Hit, 1 ms round trip", Throughput.hits(USUAL), FASTEST).withRoundTrip(1),
        rate("hit-list", "Hit, a 10 KB list", Throughput.hits(LIST), FASTEST),
        rate("hit-16", "Hit, 16 in flight", Throughput.hits(USUAL.withInFlight(16)), FASTEST),
        rate(
            "hit-4096",
            "Hit, 4,096 in flight",
            Throughput.hits(USUAL.withInFlight(4_096)),
            FASTEST),
        rate("hit-zipf", "Hit, Zipf keys", Throughput.hits(USUAL.withZipfKeys()), FASTEST),
        rate("hit-200k", "Hit, 200,000 keys", Throughput.hits(USUAL.withKeys(200_000)), FASTEST),
        rate(
            "hit-threads",
            "Hit, callers on other threads",
            Throughput.hits(USUAL.onOtherThreads()),
            FASTEST),
        rate("hit-20b", "Hit, 20 B", Throughput.hits(USUAL.withValueBytes(20)), FASTEST),
        rate("hit-1mb", "Hit, 1 MB (32 keys, 16 in flight)", Throughput.hits(large), FASTEST),
        rate("put-1", "Put, one at a time", Throughput.puts(USUAL.withInFlight(1)), FASTEST),
        rate("put-list", "Put, a 10 KB list", Throughput.puts(LIST), FASTEST),
        rate("put-1mb", "Put, 1 MB (32 keys, 16 in flight)", Throughput.puts(large), FASTEST),
        rate(
            "miss-locked",
            "Miss, peers with a lock or lease",
            Throughput.misses(USUAL, true),
            LOCKING),
        rate(
            "miss-1",
            "Miss, one at a time, peers with a lock or lease",
            Throughput.misses(USUAL.withInFlight(1), true),
            LOCKING),
        rate(
            "miss-mixed",
            "Hits and misses in turn, peers unprotected",
            Throughput.hitsAndMisses(USUAL, false),
            FASTEST),
        rate(
            "miss-mixed-1",
            "Hits and misses in turn, one at a time, peers with a lock or lease",
            Throughput.hitsAndMisses(USUAL.withInFlight(1), true),
            LOCKING),
        rate("getall-10", "`getAll` of 10, in keys", Throughput.bulkHits(10), FASTEST),
        rate("getall-1k", "`getAll` of 1,000, in keys", Throughput.bulkHits(1_000), FASTEST),
        rate("getall-100k", "`getAll` of 100,000, in keys", Throughput.bulkHits(100_000), FASTEST),
        rate(
            "operator",
            "Hit through the `Mono` operator",
            Throughput.operatorHits(USUAL),
            LETTUCE,
            LETTUCE_TUNED),
        rate(
            "enrich",
            "`Flux` operator, in elements",
            Throughput.enrichedStream(),
            LETTUCE,
            SPRING,
            JETCACHE),
        rate(
            "cacheable",
            "Hit through `@Cacheable`",
            Throughput.annotatedHits(USUAL, Annotated.Mode.PLAIN),
            SPRING),
        cell(
            Section.BREADTH,
            "near-cacheable",
            "Near hit through `@Cacheable`",
            Metric.RATE,
            fresh(1),
            InProcess.nearHits(true),
            CAFFEINE),
        rate("tag-put", "Put with a tag", Throughput.taggedPuts(USUAL), LETTUCE, LETTUCE_TUNED),
        removal(
            "tag-invalidate",
            "Invalidation by tag, in entries",
            Throughput.tagInvalidation(),
            LETTUCE),
        removal("clear", "`clear`, in entries", Throughput.clear(), LETTUCE, SPRING, REDISSON),
        latency("latency", "Hits arriving at 20,000 a second", Latency.hits(20_000)),
        latency(
            "latency-1mb",
            "Hits arriving at 5,000 a second, beside 50 reads of 1 MB a second",
            Latency.besideLargeValues(5_000)),
        rate("cluster-hit", "Cluster hit", Throughput.hits(USUAL), FASTEST).on(Setting.CLUSTER),
        rate("cluster-put", "Cluster put", Throughput.puts(USUAL), FASTEST).on(Setting.CLUSTER),
        rate(
                "cluster-miss",
                "Cluster miss, peers unprotected",
                Throughput.misses(USUAL, false),
                FASTEST)
            .on(Setting.CLUSTER));
  }

  private static List<Cell> scenarios() {
    return List.of(
        once(
                "idle-cluster",
                "An idle instance with 100 expiring caches, on Cluster",
                Metric.COMMAND_RATE,
                Footprint.idle(),
                REDISSON,
                NONE)
            .on(Setting.CLUSTER),
        once(
            "idle",
            "An idle instance with 100 expiring caches",
            Metric.COMMAND_RATE,
            Footprint.idle(),
            REDISSON,
            NONE),
        cell(
            Section.SCENARIOS,
            "stampede",
            "1,000 callers on 4 instances miss one key",
            Metric.LAST_CALLER,
            steady(5, 300),
            Stampede::prepare,
            SPRING,
            LETTUCE,
            REDISSON),
        once(
            "hot-key",
            "A hot key for 30 s: TTL 1 s, loader 100 ms, 4 instances",
            Metric.WAITERS,
            Freshness::hotKey),
        once(
            "jitter",
            "100,000 entries written together: TTL 6 s, Rekindle's jitter 2 s",
            Metric.BUSIEST,
            Freshness::jitter,
            LETTUCE_TUNED),
        cell(
            Section.SCENARIOS,
            "lateness",
            "Lateness of 20,000 expiries among 200,000 long-lived entries",
            Metric.P99,
            fresh(3).after(1), // A JVM's first round mostly shows its JIT compiler.
            Expiry.lateness(200_000),
            EXPIRING),
        once(
            "lateness-2m",
            "Lateness of 20,000 expiries among 2,000,000 long-lived entries",
            Metric.P99,
            Expiry.lateness(2_000_000),
            KEYSPACE,
            REDISSON_TUNED),
        distant("far-backlog", "one instance", Expiry.handlers(1, 60_000, Duration.ZERO)),
        distant(
            "far-slow-1",
            "one instance, handlers of 20 ms",
            Expiry.handlers(1, 5_000, SLOW_HANDLER)),
        distant(
            "far-slow-8",
            "eight instances, handlers of 20 ms",
            Expiry.handlers(8, 40_000, SLOW_HANDLER)),
        once(
            "shared-deadline",
            "Another client's reads, and events per second, while 1,000,000 entries expire at once",
            Metric.P99,
            Expiry.sharedDeadline(1_000_000),
            REDISSON_TUNED),
        once(
            "bytes",
            "Memory of an ordinary entry",
            Metric.BYTES,
            Footprint.bytesPerEntry(false),
            SPRING,
            JETCACHE,
            REDISSON),
        once(
            "bytes-expiring",
            "Memory of an entry whose expiry is reported",
            Metric.BYTES,
            Footprint.bytesPerEntry(true),
            REDISSON));
  }

  private static Contender[] fastestAnd(Contender... others) {
    return Stream.concat(Stream.of(FASTEST), Stream.of(others)).toArray(Contender[]::new);
  }

  private static Cell target(
      String name, String title, Schedule schedule, Workload workload, Contender... peers) {
    return cell(Section.TARGETS, name, title, Metric.RATE, schedule, workload, peers);
  }

  private static Cell backlog(String name, String title, Consumption how) {
    return cell(
            Section.BREADTH,
            name,
            title,
            Metric.RATE,
            fresh(2).after(1),
            Expiry.backlog(300_000, how),
            REDISSON_TUNED)
        .on(Setting.SMALL_HEAP);
  }

  private static Cell distant(String name, String who, Workload workload) {
    return once(name, "Expiry events at a 30 ms round trip: " + who, Metric.RATE, workload)
        .withRoundTrip(30);
  }

  private static Cell rate(String name, String title, Workload workload, Contender... peers) {
    return cell(Section.BREADTH, name, title, Metric.RATE, BRIEF, workload, peers);
  }

  /** A round is over in milliseconds, so the JIT compiler needs many. */
  private static Cell removal(String name, String title, Workload workload, Contender... peers) {
    return cell(
        Section.BREADTH, name, title, Metric.RATE, steady(5, 400).after(3), workload, peers);
  }

  private static Cell latency(String name, String title, Workload workload) {
    return cell(Section.BREADTH, name, title, Metric.P99, steady(3, 600), workload, FASTEST);
  }

  private static Cell once(
      String name, String title, Metric headline, Workload workload, Contender... peers) {
    return cell(Section.SCENARIOS, name, title, headline, fresh(1), workload, peers);
  }

  private static Cell cell(
      Section section,
      String name,
      String title,
      Metric headline,
      Schedule schedule,
      Workload workload,
      Contender... peers) {
    List<Contender> contenders =
        Stream.concat(Stream.of(REKINDLE), Stream.of(peers)).sorted().toList();
    return new Cell(
        name,
        title,
        section,
        headline,
        schedule,
        contenders,
        workload,
        Setting.STANDALONE,
        Duration.ZERO);
  }
}

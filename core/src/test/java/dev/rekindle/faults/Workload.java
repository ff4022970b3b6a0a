package dev.rekindle.faults;

import dev.rekindle.Expiration;
import dev.rekindle.ExpiringCache;
import dev.rekindle.ExpiryGroup;
import dev.rekindle.HandlerOptions;
import dev.rekindle.ReactiveCache;
import dev.rekindle.RedisUnavailableException;
import dev.rekindle.Rekindle;
import dev.rekindle.faults.Op.Kind;
import dev.rekindle.faults.Op.Outcome;
import dev.rekindle.internal.support.EntryTerms;
import dev.rekindle.internal.support.OrderedWrites;
import dev.rekindle.internal.writing.PendingInvalidations;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collection;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.assertj.core.util.introspection.FieldSupport;
import reactor.core.publisher.Mono;

/** Random calls on the caches, each recorded in the history. */
final class Workload {
  static final String SECOND_GROUP = "second";

  private final List<Subject> subjects;

  private final Map<Subject, ReactiveCache<Integer, Integer>> caches = new EnumMap<>(Subject.class);
  private final Map<Subject, PendingInvalidations> repairs = new EnumMap<>(Subject.class);
  private final History history;
  private final int worker;
  private final Instant origin;

  /** Chooses the calls, on one thread, so their sequence follows from the seed. */
  private final Random calls;

  /** Chooses how loaders and consumers behave, on whichever thread runs them. */
  private final Random reactions;

  private volatile boolean draining;

  Workload(
      Rekindle rekindle,
      History history,
      int worker,
      long seed,
      Instant origin,
      List<Subject> subjects) {
    this.subjects = subjects;
    this.history = history;
    this.worker = worker;
    this.origin = origin;
    calls = new Random(seed);
    reactions = new Random(~seed);
    for (Subject subject : Subject.values()) {
      ReactiveCache<Integer, Integer> cache = subject.build(rekindle, worker);
      caches.put(subject, cache);
      // The API does not show them.
      repairs.put(
          subject,
          FieldSupport.EXTRACTION.fieldValue(
              "gets.invalidations", PendingInvalidations.class, cache));
    }
  }

  /** Returns the next call. It records its own failure, and always completes. */
  Mono<?> next() {
    Subject subject = subjects.get(calls.nextInt(subjects.size()));
    int key = key(subject);
    int roll = calls.nextInt(10_000);
    if (subject == Subject.SESSIONS) {
      return useSession(calls.nextInt(roll % 3 == 0 ? 8 : subject.keys), roll);
    }
    if (subject == Subject.EXPIRING) {
      return roll < 6000 ? get(subject, key) : write(subject, key);
    }
    if (roll < 2) {
      return call(Kind.CLEAR, subject, key, () -> caches.get(subject).clear());
    }
    if (roll < 6) {
      return meddle(subject);
    }
    if (roll < (subject == Subject.MIXED ? 80 : 16) && subject.hasTagsOn(worker)) {
      return invalidateTag(subject, key);
    }
    if (roll < 200) {
      return writeThrough(subject, key).then(get(subject, key));
    }
    if (roll < 500) {
      // A read straight after the write is the likeliest to join a load that the write overtook.
      return write(subject, key).then(getOrLoad(subject, key));
    }
    if (roll < 600) {
      return getOrLoad(subject, key).take(Duration.ofMillis(calls.nextInt(5)));
    }
    if (roll < 900) {
      return getAll(
          subject, IntStream.range(0, 8).mapToObj(i -> key(subject)).collect(Collectors.toSet()));
    }
    int evenly = calls.nextBoolean() ? key : calls.nextInt(subject.keys);
    return roll < 3000 ? get(subject, evenly) : getOrLoad(subject, evenly);
  }

  /** Each group has workers that acknowledge events themselves, and some with {@code onExpiry}. */
  void consume() {
    expiring().admin().createGroup(SECOND_GROUP).onErrorComplete().subscribe();
    consume(expiring(), Kind.EVENT, worker % 2 == 0);
    consume(expiring().group(SECOND_GROUP), Kind.GROUP_EVENT, worker % 2 == 1);
  }

  private void consume(ExpiryGroup<Integer, Integer> group, Kind kind, boolean raw) {
    if (raw) {
      group
          .expirations()
          .flatMap(event -> acknowledge(event, kind))
          .subscribe(null, Workload::unexpected);
    } else {
      group.onExpiry(
          event -> handle(event, kind),
          HandlerOptions.defaults()
              .withConcurrency(256)
              .withMaxAttempts(1000)
              .withBackoff(Subject.VISIBILITY, Subject.VISIBILITY));
    }
  }

  void consumeSessions() {
    sessions()
        .expirations()
        .flatMap(event -> {
          int id =
              history.begin(
                  Kind.EVENT,
                  worker,
                  Subject.SESSIONS,
                  event.key(),
                  history.now(),
                  event.value(),
                  event.attempt());
          return settle(List.of(id), event.ack());
        })
        .subscribe(null, Workload::unexpected);
  }

  ExpiringCache<Integer, Integer> sessions() {
    return (ExpiringCache<Integer, Integer>) caches.get(Subject.SESSIONS);
  }

  /** From now on every event is acknowledged. */
  void drain() {
    draining = true;
  }

  ExpiringCache<Integer, Integer> expiring() {
    return (ExpiringCache<Integer, Integer>) caches.get(Subject.EXPIRING);
  }

  long fallbacks() {
    return caches.values().stream().mapToLong(cache -> cache.stats().fallbacks()).sum();
  }

  Set<Subject> repairing() {
    return Arrays.stream(Subject.values())
        .filter(subject -> !repairs.get(subject).isIdle())
        .collect(Collectors.toSet());
  }

  /** From a few keys that everyone fights over to many that are left alone for seconds. */
  private int key(Subject subject) {
    return (int) Math.pow(subject.keys + 1, calls.nextDouble()) - 1;
  }

  private Mono<?> get(Subject subject, int key) {
    return call(Kind.GET, subject, key, () -> caches.get(subject).get(key));
  }

  private Mono<?> invalidateTag(Subject subject, int key) {
    return call(
        Kind.INVALIDATE_TAG,
        subject,
        key,
        () -> caches.get(subject).invalidateTag(Subject.tagOf(key)));
  }

  private Mono<?> getOrLoad(Subject subject, int key) {
    return call(
        Kind.GET_OR_LOAD,
        subject,
        key,
        () -> {
          long subscribed = history.now();
          return caches
              .get(subject)
              .get(
                  key,
                  k -> load(subject, Set.of(k), subscribed).mapNotNull(values -> values.get(k)));
        });
  }

  private Mono<?> getAll(Subject subject, Set<Integer> keys) {
    return Mono.defer(() -> {
      long start = history.now();
      Map<Integer, Integer> ids = begin(Kind.GET_OR_LOAD, subject, keys, start, 0);
      return settle(
          ids.values(),
          caches
              .get(subject)
              .getAll(keys, missing -> load(subject, missing, start))
              .doOnNext(
                  values -> values.forEach((key, value) -> history.answer(ids.get(key), value))));
    });
  }

  private Mono<?> write(Subject subject, int key) {
    ReactiveCache<Integer, Integer> cache = caches.get(subject);
    Duration ttl = Duration.ofMillis(1 + calls.nextLong(subject.ttl().toMillis()));
    int roll = calls.nextInt(subject == Subject.EXPIRING ? 8 : 16);
    if (roll < 6) {
      return Mono.defer(() -> {
        long start = history.now();
        int id =
            history.begin(
                roll < 3 ? Kind.PUT : Kind.PUT_UNTIL,
                worker,
                subject,
                key,
                start,
                Op.NONE,
                ttl.toNanos());
        return settle(
            List.of(id),
            roll < 3
                ? cache.put(key, id, ttl)
                : cache.put(key, id, origin.plusNanos(start).plus(ttl)));
      });
    }
    return roll == 6
        ? call(Kind.REMOVE, subject, key, () -> cache.remove(key))
        : call(Kind.INVALIDATE, subject, key, () -> cache.invalidate(key));
  }

  @SuppressWarnings("unchecked")
  private Mono<?> writeThrough(Subject subject, int key) {
    var cache = (OrderedWrites<Integer, Integer>) caches.get(subject);
    Duration replyTime = Duration.ofMillis(calls.nextInt(15));
    return Mono.defer(() -> {
      long began = System.nanoTime();
      int id = history.begin(Kind.WRITE_THROUGH, worker, subject, key, history.now(), Op.NONE, 0);
      return settle(
          List.of(id),
          Mono.delay(replyTime).then(cache.writeThrough(key, id, EntryTerms.NONE, began)));
    });
  }

  private Mono<?> useSession(int key, int roll) {
    if (roll < 6000) {
      return get(Subject.SESSIONS, key);
    }
    return Mono.defer(() -> {
      Kind kind = roll < 8500 ? Kind.OPEN : Kind.UPDATE;
      int id = history.begin(kind, worker, Subject.SESSIONS, key, history.now(), Op.NONE, 0);
      UnaryOperator<Integer> next =
          value -> {
            history.answer(id, value);
            return id;
          };
      return settle(
          List.of(id),
          kind == Kind.OPEN
              ? sessions()
                  .putIfAbsent(key, id)
                  .doOnNext(put -> history.answer(id, put ? id : Op.NONE))
              : sessions()
                  .update(key, next)
                  .switchIfEmpty(Mono.fromRunnable(() -> history.answer(id, Op.NONE))));
    });
  }

  /** Writes to a key whose name in Redis is somebody else's. */
  private Mono<?> meddle(Subject subject) {
    ReactiveCache<Integer, Integer> cache = caches.get(subject);
    int key = ForeignKeys.KEYS.get(calls.nextInt(ForeignKeys.KEYS.size()));
    return (calls.nextBoolean() ? cache.put(key, key) : cache.invalidate(key)).onErrorComplete();
  }

  /** Reads the source at once and answers later, which is what lets a write overtake it. */
  private Mono<Map<Integer, Integer>> load(Subject subject, Set<Integer> keys, long subscribed) {
    return Mono.defer(() -> {
      Map<Integer, Integer> versions = begin(Kind.LOAD, subject, keys, history.now(), subscribed);
      Collection<Integer> ids = versions.values();
      int roll = reactions.nextInt(100);
      Mono<Map<Integer, Integer>> answer =
          roll < 2 ? Mono.error(new Declined()) : Mono.just(roll < 5 ? Map.of() : versions);
      if (roll >= 97) { // By chance alone, a write seldom overtakes a load.
        answer = overtake(subject, keys.iterator().next()).then(answer);
      } else if (roll < 10 && subject.hasTagsOn(worker) && reactions.nextInt(16) == 0) {
        answer = overtakeByTag(subject, keys.iterator().next()).then(answer);
      } else if (reactions.nextBoolean()) {
        answer = Mono.delay(Duration.ofMillis(reactions.nextInt(15))).then(answer);
      }
      return record(
          ids, answer.doOnNext(values -> values.values().forEach(id -> history.answer(id, id))));
    });
  }

  private Mono<?> overtake(Subject subject, int key) {
    return Mono.defer(() -> {
      int id =
          history.begin(
              Kind.PUT, worker, subject, key, history.now(), Op.NONE, subject.ttl().toNanos());
      return settle(List.of(id), caches.get(subject).put(key, id, subject.ttl()));
    });
  }

  /** Then a caller joins the load, who must not get its answer. */
  private Mono<?> overtakeByTag(Subject subject, int key) {
    return invalidateTag(subject, key).doOnSuccess(_ -> getOrLoad(subject, key).subscribe());
  }

  private Mono<?> acknowledge(Expiration<Integer, Integer> event, Kind kind) {
    return settle(
        List.of(delivered(event, kind)), declines() ? Mono.error(new Declined()) : event.ack());
  }

  private Mono<?> handle(Expiration<Integer, Integer> event, Kind kind) {
    boolean declined = declines();
    history.end(delivered(event, kind), declined ? Outcome.DECLINED : Outcome.UNKNOWN);
    return declined ? Mono.error(new Declined()) : Mono.empty();
  }

  private boolean declines() {
    return !draining && reactions.nextInt(100) == 0;
  }

  private int delivered(Expiration<Integer, Integer> event, Kind kind) {
    return history.begin(
        kind, worker, Subject.EXPIRING, event.key(), history.now(), event.value(), event.attempt());
  }

  private Map<Integer, Integer> begin(
      Kind kind, Subject subject, Set<Integer> keys, long start, long detail) {
    Map<Integer, Integer> ids = new HashMap<>();
    keys.forEach(
        key -> ids.put(key, history.begin(kind, worker, subject, key, start, Op.NONE, detail)));
    return ids;
  }

  private Mono<?> call(Kind kind, Subject subject, int key, Supplier<Mono<?>> operation) {
    return Mono.defer(() -> {
      int id = history.begin(kind, worker, subject, key, history.now(), Op.NONE, 0);
      return settle(
          List.of(id), operation.get().doOnNext(value -> history.answer(id, (Integer) value)));
    });
  }

  private Mono<?> settle(Collection<Integer> ids, Mono<?> operation) {
    return record(ids, operation).onErrorComplete();
  }

  private <T> Mono<T> record(Collection<Integer> ids, Mono<T> operation) {
    return operation
        .doOnSuccess(value -> end(ids, Outcome.OK))
        .doOnError(error -> end(ids, outcome(error)))
        .doOnCancel(() -> end(ids, Outcome.CANCELLED));
  }

  private void end(Collection<Integer> ids, Outcome outcome) {
    ids.forEach(id -> history.end(id, outcome));
  }

  private static Outcome outcome(Throwable error) {
    if (error instanceof Declined) {
      return Outcome.DECLINED;
    }
    return error instanceof RedisUnavailableException ? Outcome.UNKNOWN : unexpected(error);
  }

  private static Outcome unexpected(Throwable error) {
    System.out.println(Worker.COMPLAINT + error);
    return Outcome.UNEXPECTED_ERROR;
  }

  /** The failure of a loader or consumer that the workload asked for. */
  private static final class Declined extends RuntimeException {
    private static final long serialVersionUID = 1L;

    Declined() {
      super("fails on purpose", null, false, false);
    }
  }
}

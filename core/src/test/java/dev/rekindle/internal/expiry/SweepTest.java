package dev.rekindle.internal.expiry;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMillis;
import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.RedisSetupException;
import dev.rekindle.RedisUnavailableException;
import dev.rekindle.internal.storage.DueSet;
import dev.rekindle.internal.storage.Entries;
import dev.rekindle.internal.storage.Event;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.test.scheduler.VirtualTimeScheduler;

/**
 * The sweep's timing and backpressure, in virtual time. Its sets are lists that answer after a
 * round trip; what the scripts do to real ones is tested in {@code dev.rekindle.expiry}.
 */
class SweepTest {
  private static final long ROUND_TRIP = 30;
  private static final int MIB = 1 << 20;

  private record Arrival(long at, Event event) {}

  private final VirtualTimeScheduler time = VirtualTimeScheduler.create();
  private final Agenda agenda = new Agenda(time);
  private final List<Arrival> arrivals = new ArrayList<>();
  private final List<RedisSetupException> mistakes = new ArrayList<>();
  private long requested;
  private final Demand demand = new Demand(() -> requested, 16 * MIB, time::schedule);
  private boolean completed;

  private void sweep(DueSet... sets) {
    agenda.review(List.of(sets), 2);
    new Sweep(Flux.interval(ofMillis(25), time), agenda, demand, mistakes::add)
        .claims()
        .flatMapIterable(DueSet.Claimed::events)
        .subscribe(
            event -> {
              requested--;
              arrivals.add(new Arrival(now(), event));
            },
            null,
            () -> completed = true);
  }

  private void request(long count) {
    requested += count;
    demand.changed();
  }

  private long now() {
    return time.now(MILLISECONDS);
  }

  private void pass(long millis) {
    time.advanceTimeBy(ofMillis(millis));
  }

  @Test
  void aKnownDeadlineWakesItBetweenTicks() {
    sweep(new Tier("minute", 0).add(1, 1_013).add(1, 40_007));
    request(2);

    pass(60_000);

    assertThat(arrivals).extracting(Arrival::at).containsExactly(1_013L, 40_007L);
  }

  @Test
  void itWakesAtADeadlineThatLiesBetweenItsOwnMilliseconds() {
    Tier tier = new Tier("minute", 0).add(1, 1_013);
    tier.offsetMicros = 400;
    sweep(tier);
    request(1);

    time.advanceTimeBy(Duration.ofNanos(1_013_399_000));
    assertThat(arrivals).isEmpty();
    time.advanceTimeBy(Duration.ofNanos(1_000));

    assertThat(arrivals).hasSize(1);
  }

  @Test
  void deadlinesThatFollowCloselyTakeOneRoundTripEachAndFewLooks() {
    Tier tier = new Tier("minute", 1);
    List<Long> deadlines = LongStream.range(0, 100).map(i -> 1_000 + 4 * i).boxed().toList();
    deadlines.forEach(deadline -> tier.add(1, deadline));
    sweep(tier);
    request(100);

    pass(2_000);

    assertThat(arrivals).extracting(arrival -> arrival.at - 1).isEqualTo(deadlines);
    assertThat(tier.calls).isLessThan(125);
  }

  @Test
  void aMemberThatIsAddedAmongKnownOnesWaitsForAtMostATick() {
    Tier tier = new Tier("minute", 0);
    LongStream.range(0, 100).forEach(i -> tier.add(1, 1_000 + 4 * i));
    sweep(tier);
    request(101);
    pass(1_001);

    tier.add(1, 1_002);
    pass(26);

    assertThat(tier.deadlines).doesNotContainValue(1_002L);
  }

  @Test
  void aPushDoesNotDelayADeadlineThatComesBeforeTheNextTick() {
    sweep(new Tier("minute", 0).add(1, 1_013));
    request(1);
    pass(1_001);

    agenda.changed("minute");
    pass(100);

    assertThat(arrivals).extracting(Arrival::at).containsExactly(1_013L);
  }

  @Test
  void moreMembersThanALookReadsComeTogether() {
    sweep(new Tier("minute", 0).add(200, 1_000));
    request(200);

    pass(1_000);

    assertThat(arrivals).hasSize(200);
  }

  @Test
  void anIdleSetIsLookedAtOnlyAsOftenAsItAsksAndAfterAPush() {
    Tier tier = new Tier("minute", 0);
    sweep(tier);
    request(1);
    pass(Duration.ofHours(1).toMillis());
    assertThat(tier.calls).isBetween(80, 82);

    tier.add(1, now());
    long pushedAt = now();
    agenda.changed("minute");
    pass(100);

    assertThat(arrivals).extracting(Arrival::at).containsExactly(pushedAt + 25);
  }

  @Test
  void withoutDemandItAsksNothingAndThenClaimsOnlyWhatIsRequested() {
    Tier tier = new Tier("minute", ROUND_TRIP).add(100, 0);
    sweep(tier);
    pass(60_000);
    assertThat(tier.calls).isZero();

    request(3);
    pass(60_000);
    assertThat(arrivals).hasSize(3);
    assertThat(tier.deadlines).hasSize(97);

    request(97);
    pass(ROUND_TRIP);
    assertThat(arrivals).hasSize(100);
  }

  @Test
  void claimsOverlapSoThatALongRoundTripIsPaidOnce() {
    sweep(new Tier("minute", ROUND_TRIP).add(1_000, 0));
    request(1_000);

    pass(3 * ROUND_TRIP); // a look, a listing and the claims

    assertThat(arrivals).hasSize(1_000);
  }

  @Test
  void oneSetsBacklogDoesNotHoldUpAnother() {
    Tier busy = new Tier("busy", ROUND_TRIP).add(5_000, 0);
    Tier quiet = new Tier("quiet", ROUND_TRIP).add(1, 200);
    sweep(busy, quiet);

    for (int round = 0; round < 20; round++) {
      request(10);
      pass(2 * ROUND_TRIP);
    }

    assertThat(quiet.deadlines).isEmpty();
    assertThat(arrivals).hasSize(200);
  }

  @Test
  void largeValuesWaitUntilEarlierOnesAreFinished() {
    Tier tier = new Tier("minute", ROUND_TRIP).add(10, 0);
    tier.valueBytes = 6 * MIB;
    sweep(tier);
    request(10);
    pass(60_000);
    assertThat(arrivals).hasSize(2);

    demand.finished(arrivals.getFirst().event);
    pass(60_000);

    assertThat(arrivals).hasSize(3);
  }

  @Test
  void suspectsOfAllSetsComeOneAtATimeWhileOtherEventsFlow() {
    Tier first = new Tier("suspects 1", 0).add(2, 0);
    Tier second = new Tier("suspects 2", 0).add(2, 0);
    sweep(first, second, new Tier("minute", 0).add(5, 100));
    request(100);
    pass(1_000);
    assertThat(arrivals).hasSize(1 + 5);

    demand.finished(arrivals.getLast().event);
    pass(1_000);
    assertThat(arrivals).hasSize(1 + 5);

    demand.finished(arrivals.getFirst().event);
    pass(1_000);
    assertThat(arrivals).hasSize(2 + 5);
  }

  @Test
  void itOutlastsAnOutageAndReportsOnlyMistakes() {
    Tier tier = new Tier("minute", ROUND_TRIP).add(300, 0);
    sweep(tier);
    request(300);
    pass(2 * ROUND_TRIP);

    tier.failure = new RedisUnavailableException("down", null);
    pass(60_000);
    assertThat(mistakes).isEmpty();
    tier.failure = new RedisSetupException("refused", null);
    pass(500);
    assertThat(mistakes).hasSize(1);
    tier.failure = null;
    pass(2_000);

    assertThat(arrivals).hasSize(300);
  }

  @Test
  void closingLetsTheClaimsUnderWayArriveAndSendsNoMore() {
    Tier tier = new Tier("minute", ROUND_TRIP).add(100, 0);
    sweep(tier);
    request(10);
    pass(2 * ROUND_TRIP + 1);
    int calls = tier.calls;

    demand.close();
    request(90);
    assertThat(completed).isFalse();
    pass(60_000);

    assertThat(arrivals).hasSize(10);
    assertThat(completed).isTrue();
    assertThat(tier.calls).isEqualTo(calls);
  }

  private final class Tier implements DueSet {
    final Map<String, Long> deadlines = new TreeMap<>();
    private final String name;
    private final long roundTrip;
    int valueBytes;
    int calls;
    long offsetMicros;
    @Nullable RuntimeException failure;

    Tier(String name, long roundTrip) {
      this.name = name;
      this.roundTrip = roundTrip;
    }

    Tier add(int count, long deadline) {
      for (int i = 0; i < count; i++) {
        deadlines.put(deadline + "/" + i, deadline);
      }
      return this;
    }

    private <T> Mono<T> call(Supplier<T> answer) {
      calls++;
      return Mono.delay(ofMillis(roundTrip), time)
          .flatMap(_ -> failure == null ? Mono.just(answer.get()) : Mono.error(failure));
    }

    @Override
    public String redisKey() {
      return name;
    }

    @Override
    public boolean holdsSuspects() {
      return name.startsWith("suspects");
    }

    @Override
    public boolean yieldsEvents() {
      return true;
    }

    @Override
    public Mono<Peek> peek(boolean ahead) {
      return call(() ->
          new Peek(
              deadlines.entrySet().stream()
                  .sorted(Map.Entry.comparingByValue())
                  .limit(ahead ? 128 : 1)
                  .map(member ->
                      new Member(
                          member.getKey().getBytes(UTF_8),
                          1_000 * member.getValue() + offsetMicros - time.now(MICROSECONDS)))
                  .toList(),
              deadlines.size() >= (ahead ? 128 : 1),
              45_000));
    }

    @Override
    public Mono<Listing> list(int wanted) {
      return call(() ->
          new Listing(
              deadlines.entrySet().stream()
                  .filter(member -> member.getValue() <= now())
                  .map(member -> member.getKey().getBytes(UTF_8))
                  .toList(),
              false));
    }

    @Override
    public Mono<Claimed> claim(List<byte[]> candidates, int largest) {
      return call(() -> {
        int examined = valueBytes > largest ? 0 : valueBytes >= MIB ? 1 : candidates.size();
        List<Event> events =
            candidates.stream()
                .limit(examined)
                .filter(member -> deadlines.remove(new String(member, UTF_8)) != null)
                .map(member -> Entries.event(member, valueBytes))
                .toList();
        return new Claimed(events, examined, examined == 0 ? valueBytes : 0, now());
      });
    }
  }
}

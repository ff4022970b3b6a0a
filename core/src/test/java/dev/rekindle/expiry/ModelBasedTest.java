package dev.rekindle.expiry;

import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.Expiration;
import dev.rekindle.ExpiringCache;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import reactor.core.publisher.Mono;

/**
 * Runs seeded random operations on two instances and on {@link ExpiryModel}, and compares every
 * answer. Time passes by ageing the stored data. All times are multiples of ten minutes, so the
 * real time that a run takes never changes an outcome.
 */
class ModelBasedTest extends ExpiryFixture {
  private static final long[] MINUTES = {10, 10, 20, 60, 70, 1440, 4000, 20_000, 90_000};

  private final ExpiryModel model = new ExpiryModel();
  private final List<Expiration<String, String>> delivered = new ArrayList<>();

  @ParameterizedTest
  @CsvSource({"STANDALONE, 1, 1200", "STANDALONE, 2, 1200", "SENTINEL, 3, 500", "CLUSTER, 4, 500"})
  void randomOperationsAgreeWithTheModel(Topology topology, long seed, int steps) {
    use(topology.shared());
    List<ExpiringCache<String, String>> instances = List.of(expiring().build(), expiring().build());
    Random random = new Random(seed);

    for (int step = 0; step < steps; step++) {
      ExpiringCache<String, String> cache = instances.get(random.nextInt(2));
      try {
        perform(cache, random, "v" + step);
        assertWork(cache, model.backlog().size(), model.pending(), 0);
      } catch (AssertionError e) {
        throw new AssertionError("seed " + seed + " diverged at step " + step, e);
      }
    }

    advance(90_000);
    deliver(instances.get(0), model.backlog().size());
    ack(delivered);
    eventually(() -> assertThat(stored.keys()).isEmpty());
  }

  private void perform(ExpiringCache<String, String> cache, Random random, String value) {
    String key = "k" + random.nextInt(6);
    long minutes = MINUTES[random.nextInt(MINUTES.length)];
    switch (random.nextInt(16)) {
      case 0, 1, 2 -> {
        await(cache.put(key, value, ofMinutes(minutes)));
        model.put(key, value, minutes);
      }
      case 3 -> {
        long offset = random.nextBoolean() ? minutes : -minutes;
        await(cache.put(key, value, stored.now().plus(ofMinutes(offset))));
        model.put(key, value, offset);
      }
      case 4 ->
          assertThat(await(cache.putIfAbsent(key, value)))
              .isEqualTo(model.putIfAbsent(key, value, HOUR.toMinutes()));
      case 5 -> {
        model.putIfAbsent(key, value, HOUR.toMinutes());
        assertThat(await(cache.get(key, k -> Mono.just(value)))).isEqualTo(model.get(key));
      }
      case 6 ->
          assertThat(await(cache.expire(key, ofMinutes(minutes))))
              .isEqualTo(model.expire(key, minutes));
      case 7 -> assertThat(await(cache.remove(key))).isEqualTo(model.remove(key));
      case 8 -> invalidate(cache, key, random.nextInt(8) == 0);
      case 9 -> compare(cache, key);
      case 10, 11 -> advance(random.nextInt(3) == 0 ? minutes : 10);
      case 12 -> deliver(cache, Math.min(1 + random.nextInt(6), model.backlog().size()));
      default -> acknowledgeARecentDelivery(random);
    }
  }

  private void invalidate(ExpiringCache<String, String> cache, String key, boolean all) {
    if (all) {
      await(cache.clear());
      model.clear();
    } else {
      await(cache.invalidate(key));
      model.remove(key);
    }
  }

  private void compare(ExpiringCache<String, String> cache, String key) {
    assertThat(await(cache.get(key))).isEqualTo(model.get(key));
    Duration remaining = await(cache.remainingTtl(key));
    if (model.get(key) == null) {
      assertThat(remaining).isNull();
    } else {
      long minutes = model.remaining(key);
      assertThat(remaining).isBetween(ofMinutes(minutes - 9), ofMinutes(minutes));
    }
  }

  private void advance(long minutes) {
    stored.age(ofMinutes(minutes));
    model.advance(minutes);
  }

  private void deliver(ExpiringCache<String, String> cache, int count) {
    for (Expiration<String, String> event : claim(cache, count)) {
      assertThat(model.backlog()).contains(event.value());
      ExpiryModel.Event expected = model.claim(event.value(), VISIBILITY.toMinutes());
      assertThat(event.key()).isEqualTo(expected.key());
      assertThat(event.attempt()).isEqualTo(expected.attempts());
      delivered.add(event);
    }
  }

  /** The delivery may be current, superseded or already acknowledged. */
  private void acknowledgeARecentDelivery(Random random) {
    if (!delivered.isEmpty()) {
      int back = 1 + random.nextInt(Math.min(6, delivered.size()));
      Expiration<String, String> event = delivered.get(delivered.size() - back);
      await(event.ack());
      model.ack(event.value());
    }
  }
}

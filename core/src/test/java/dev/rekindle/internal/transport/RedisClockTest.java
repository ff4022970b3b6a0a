package dev.rekindle.internal.transport;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import org.junit.jupiter.api.Test;

class RedisClockTest {
  private static final long MILLI = 1_000_000;
  private static final long EPOCH = 1_800_000_000_000L * MILLI;

  private final RedisClock clock = new RedisClock();

  @Test
  void theBoundsHoldRedissTimeUnderRandomDelaysAndDrift() {
    Random random = new Random(1);
    long offset = EPOCH;
    for (long local = -10_000 * MILLI; local < 5_000_000 * MILLI; local += 500 * MILLI) {
      offset += random.nextLong(-50_000, 50_000);
      long there = random.nextLong(1L << random.nextInt(10, 27));
      long received = local + there + random.nextLong(1L << random.nextInt(10, 27));

      clock.sample(local, local + there + offset, received);

      assertThat((received + offset) / MILLI)
          .isBetween(clock.earliestMillis(received), clock.latestMillis(received));
    }
  }

  @Test
  void aSlowReplyDoesNotLoosenTheBounds() {
    clock.sample(0, EPOCH, MILLI / 10);
    clock.sample(500 * MILLI, EPOCH + 600 * MILLI, 900 * MILLI);

    assertThat(clock.latestMillis(900 * MILLI) - clock.earliestMillis(900 * MILLI))
        .isLessThanOrEqualTo(2);
  }

  @Test
  void aStepInRedissClockIsFollowedAtOnce() {
    clock.sample(0, EPOCH, MILLI / 10);
    clock.sample(500 * MILLI, EPOCH - 60_000 * MILLI, 500 * MILLI);

    assertThat(clock.latestMillis(500 * MILLI)).isEqualTo(EPOCH / MILLI - 60_000);
  }
}

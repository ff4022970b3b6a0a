package dev.rekindle.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OverrunsTest {
  private static final long MILLI = 1_000_000;

  private final long start = System.nanoTime();
  private final Overruns overruns = new Overruns(start);

  @Test
  void runsThatEndInTimePauseNothing() {
    for (int run = 0; run < 1_000; run++) {
      overruns.ran(start + run, start + run);
    }

    assertThat(overruns.allowLoanAt(start + 1_000)).isTrue();
  }

  @Test
  void anOverrunNowAndThenPausesNothing() {
    for (long end = start; end - start < 2_000 * MILLI; end += 200 * MILLI) {
      overruns.ran(end - 50 * MILLI, end);

      assertThat(overruns.allowLoanAt(end)).isTrue();
    }
  }

  @ParameterizedTest
  @CsvSource({"100, 10", "1000, 100", "2000, 200", "60000000, 200"})
  void theNextPausesLoansForAHundredTimesItsExcessUpToALimit(long micros, long pauseMillis) {
    overruns.ran(start - 50 * MILLI, start);

    overruns.ran(start - micros * 1_000, start);

    assertThat(overruns.allowLoanAt(start + pauseMillis * MILLI - 1)).isFalse();
    assertThat(overruns.allowLoanAt(start + pauseMillis * MILLI)).isTrue();
  }

  @Test
  void codeThatIsAlwaysSlowGetsNoFurtherLoanUntilItHasStopped() {
    overruns.ran(start - 3 * MILLI, start);
    long end = start;
    for (int run = 0; run < 1_000; run++) {
      end += 5 * MILLI;
      overruns.ran(end - 3 * MILLI, end);
      assertThat(overruns.allowLoanAt(end + 5 * MILLI)).isFalse();
    }

    assertThat(overruns.allowLoanAt(end + 200 * MILLI)).isTrue();
  }
}

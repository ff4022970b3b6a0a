package dev.rekindle.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OverrunsTest {
  private final long start = System.nanoTime();
  private final Overruns overruns = new Overruns(start);

  @Test
  void aQuickRunPausesNothing() {
    overruns.ran(start, start + 500_000);

    assertThat(overruns.allowLoanAt(start + 500_000)).isTrue();
  }

  @ParameterizedTest
  @CsvSource({"600, 10", "1500, 100", "2500, 200", "60000000, 200"})
  void aSlowRunPausesLoansForAHundredTimesItsExcessUpToALimit(long micros, long pauseMillis) {
    long end = start + micros * 1_000;

    overruns.ran(start, end);

    assertThat(overruns.allowLoanAt(end + pauseMillis * 1_000_000 - 1)).isFalse();
    assertThat(overruns.allowLoanAt(end + pauseMillis * 1_000_000)).isTrue();
  }
}

package dev.rekindle.internal.transport;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class PaceTest {
  private static final int MIB = 1 << 20;

  private final Pace pace = new Pace(30_000);

  @Test
  void aSmallCommandGetsASecondOrTheCommandTimeoutIfThatIsLess() {
    assertThat(pace.allowanceMillis(100)).isEqualTo(1_000);
    assertThat(new Pace(200).allowanceMillis(100)).isEqualTo(200);
  }

  @Test
  void aCommandGetsTimeForThoseAheadOfIt() {
    pace.sent(16 * MIB, true, 0);

    assertThat(pace.allowanceMillis(100)).isBetween(3_000L, 3_100L);
  }

  @Test
  void aSlowTransferIsAllowedTwiceItsTimeUntilAFastOneIsSeen() {
    Pace.Sent large = pace.sent(4 * MIB, true, 0);
    Pace.Sent justBehindItsEnd = pace.sent(20, false, 9_990);
    pace.answered(large, 10_000);
    pace.answered(justBehindItsEnd, 10_000);
    pace.answered(pace.sent(20, true, 10_001), 10_002);
    assertThat(pace.allowanceMillis(4 * MIB)).isBetween(20_000L, 21_100L);

    pace.answered(pace.sent(4 * MIB, true, 11_000), 11_010);
    assertThat(pace.allowanceMillis(4 * MIB)).isBetween(1_500L, 1_600L);
  }

  @Test
  void aLongRoundTripIsAllowedFor() {
    pace.answered(pace.sent(20, true, 0), 3_000);

    assertThat(pace.allowanceMillis(20)).isEqualTo(6_000);
  }
}

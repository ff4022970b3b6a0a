package dev.rekindle.internal.loading;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.internal.policy.Contents;
import dev.rekindle.internal.policy.Freshness;
import dev.rekindle.internal.storage.Entries;
import dev.rekindle.internal.storage.Entry;
import dev.rekindle.internal.storage.Reading;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The entry was written at 0 and lives for 900 ms. It is due for a refresh from 600. */
class EntryJudgeTest {
  private static final long STAMP = 7;
  private static final Freshness FRESHNESS = new Freshness(1.0 / 3, 0, 100, 300, 200);

  private record Asker(String role) implements EntryJudge.Asker {
    @Override
    public boolean hasLoader() {
      return !role.equals("reader");
    }

    @Override
    public boolean hasFailed() {
      return role.equals("failed");
    }

    @Override
    public boolean isSlow() {
      return role.equals("slow");
    }

    @Override
    public long unusableStamp() {
      return role.equals("cannot decode") ? STAMP : 0;
    }

    @Override
    public boolean acceptsEmpty(Entry empty) {
      return role.equals("waiter") && empty.stamp() == STAMP;
    }
  }

  @ParameterizedTest
  @CsvSource({
    "V,  599, loader,        COPIES, SERVE",
    "V,  600, loader,        COPIES, SERVE_AND_REFRESH",
    "LV, 600, loader,        COPIES, SERVE",
    "BV, 600, loader,        COPIES, SERVE",
    "V,  999, loader,        COPIES, SERVE_AND_REFRESH",
    "V, 1000, loader,        COPIES, LOAD",
    "LV,1000, loader,        COPIES, AWAIT_LEASE",
    "V, 1099, slow,          COPIES, SERVE_AND_REFRESH",
    "V, 1100, slow,          COPIES, LOAD",
    "V, 1199, failed,        COPIES, SERVE",
    "V, 1200, failed,        COPIES, LOAD",
    "V,  899, reader,        COPIES, SERVE",
    "V,  901, reader,        COPIES, READ_AGAIN",
    "V,  902, reader,        COPIES, LOAD",
    "V,    1, cannot decode, COPIES, LOAD",
    "V,    1, cannot decode, DATA,   FAIL",
    "V,  900, cannot decode, DATA,   LOAD",
    "A,  899, loader,        COPIES, SERVE_ABSENT",
    "A,  900, loader,        COPIES, LOAD",
    "E,    1, loader,        COPIES, LOAD",
    "E,    1, waiter,        COPIES, SERVE_ABSENT",
    "LE,   1, waiter,        COPIES, SERVE_ABSENT",
    "L,    1, loader,        COPIES, AWAIT_LEASE",
    "B,    1, loader,        COPIES, LOAD",
    "?,    1, loader,        COPIES, LOAD"
  })
  void theVerdictFollowsFromTheEntryTheTimeAndWhoAsks(
      String headers, long now, String role, Contents contents, EntryJudge.Verdict verdict) {
    Reading reading = new Reading(Entries.withHeaders(headers, STAMP, 900), now, now - 2, 1, false);

    assertThat(new EntryJudge(FRESHNESS, contents).judge(reading, new Asker(role)))
        .isEqualTo(verdict);
  }
}

package dev.rekindle.faults;

import static dev.rekindle.faults.Subject.MIXED;
import static dev.rekindle.faults.Subject.PLAIN;
import static dev.rekindle.faults.Subject.REFRESHED;
import static dev.rekindle.faults.Subject.SESSIONS;
import static dev.rekindle.faults.Verdict.violationsOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.faults.Stage.Topology;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * The harness must catch a build that lacks a safeguard. A mutant is a changed copy of a source
 * file, placed first on the workers' class path.
 */
class MutantsTest {
  @TempDir Path mutant;
  @TempDir Path directory;

  /** One build lacks them all, because no loss can cause the violation that stands for another. */
  @Test
  void eachOfSixMissingSafeguardsIsCaught() throws IOException {
    mutateScript("commit", "leaseIn(raw, sub(body, 2, 9))", "parse(raw)");
    mutateScript(
        "commit-plain",
        "if kind == 76 and token == sub(body, 2, 9) and leased >= oldest and leased <= version then",
        "if true then");
    mutateScript("lib/owner", "if not raw then return false end", "do return false end");
    mutateScript("write", "if holds(key, condition) then return", "if true then return");
    mutateScript("write", "old.stamp == sub(detail, -8)", "true");
    mutateScript("write", "if not old.limit then return 1 end", "do return 1 end");

    assertCaught(
        0,
        List.of(PLAIN, REFRESHED, SESSIONS),
        violationsOf(Promise.NO_STALE_WRITE_BACK, REFRESHED),
        violationsOf(Promise.NO_STALE_WRITE_BACK, PLAIN),
        "violations of " + Promise.ONLY_ITS_OWN,
        "violations of " + Promise.SOURCE_ORDER,
        violationsOf(Promise.ATOMIC_UPDATES, SESSIONS),
        violationsOf(Promise.IDLE_TIMEOUTS, SESSIONS));
  }

  @Test
  void aBuildWithoutTheJoiningRuleIsCaught() throws IOException {
    Path source =
        mutate(
            "java",
            "dev/rekindle/internal/loading/Caller.java",
            "return subscribedAt < validForCallersBefore;",
            "return true;");
    String classPath = System.getProperty("java.class.path");
    assertThat(
            ToolProvider.getSystemJavaCompiler()
                .run(null, null, null, "-proc:none", "-cp", classPath, source.toString()))
        .isZero();

    assertCaught(0, List.of(PLAIN), violationsOf(Promise.NO_STALE_READ, PLAIN));
  }

  @Test
  void aBuildThatForgetsTheEntriesOfInstancesWithoutTagsIsCaught() throws IOException {
    mutateScript("invalidate-tag", "if hasUntagged == 1 and not reliable then", "if false then");

    assertCaught(0, List.of(MIXED), violationsOf(Promise.NO_STALE_READ, MIXED));
  }

  @Test
  void aBuildWhoseEmptyResultsIgnoreTagsIsCaught() throws IOException {
    mutateScript("commit", "if tagged and byte(body) == 69 then", "if false then");

    assertCaught(0, List.of(REFRESHED), violationsOf(Promise.NO_STALE_READ, REFRESHED));
  }

  @Test
  void aBuildThatTrustsAnEvictedIndexIsCaught() throws IOException {
    mutateScript("invalidate-tag", "ARGV[6] == '1'", "true");

    assertCaught(2, List.of(MIXED, REFRESHED), "violations of " + Promise.NO_STALE_READ);
  }

  private void mutateScript(String name, String safeguard, String replacement) throws IOException {
    mutate("resources", "dev/rekindle/internal/storage/" + name + ".lua", safeguard, replacement);
  }

  private Path mutate(String root, String file, String safeguard, String replacement)
      throws IOException {
    Path copy = mutant.resolve(file);
    String original =
        Files.readString(Files.exists(copy) ? copy : Path.of("src", "main", root, file));
    assertThat(original).as("the safeguard to remove from %s", file).containsOnlyOnce(safeguard);
    Files.createDirectories(copy.getParent());
    return Files.writeString(copy, original.replace(safeguard, replacement));
  }

  /** On a slow machine, one short round may not bring the race about. */
  private void assertCaught(int evictions, List<Subject> subjects, String... violations)
      throws IOException {
    List<String> missing = new ArrayList<>(List.of(violations));
    for (int seed = 1; seed <= 10 && !missing.isEmpty(); seed++) {
      Verdict verdict =
          new Round(
                  Topology.STANDALONE,
                  seed,
                  evictions,
                  Stage.EVICT::equals,
                  List.of(mutant),
                  subjects)
              .run(directory);
      missing.removeIf(violation -> verdict.counted(violation) > 0);
    }
    assertThat(missing).as("what the harness has not found").isEmpty();
  }
}

package dev.rekindle.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.faults.Stage.Topology;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * The harness must catch a build that lacks a safeguard. Each mutant is a changed copy of one
 * source file, placed first on the workers' class path.
 */
class MutantsTest {
  @TempDir Path mutant;
  @TempDir Path directory;

  @Test
  void aBuildWithoutTheCommitCheckIsCaught() throws IOException {
    mutate(
        "resources",
        "dev/rekindle/internal/storage/commit.lua",
        "leaseIn(raw, sub(body, 2, 9))",
        "parse(raw)");

    assertCaught(Promise.NO_STALE_WRITE_BACK);
  }

  @Test
  void aBuildWithoutTheCommitCheckOfCachesWithoutIndexesIsCaught() throws IOException {
    mutate(
        "resources",
        "dev/rekindle/internal/storage/commit-plain.lua",
        "if kind == 76 and token == sub(body, 2, 9) and leased >= oldest and leased <= version then",
        "if true then");

    assertCaught(Promise.NO_STALE_WRITE_BACK);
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

    assertCaught(Promise.NO_STALE_READ);
  }

  @Test
  void aBuildThatTakesEveryKeyForItsOwnIsCaught() throws IOException {
    mutateScript("lib/owner", "if not raw then return false end", "do return false end");

    assertCaught(Promise.ONLY_ITS_OWN);
  }

  @Test
  void aBuildThatStoresEveryWriteThroughIsCaught() throws IOException {
    mutateScript("write", "if holds(key, condition) then return", "if true then return");

    assertCaught(Promise.SOURCE_ORDER);
  }

  @Test
  void aBuildThatForgetsTheEntriesOfInstancesWithoutTagsIsCaught() throws IOException {
    mutateScript("invalidate-tag", "if hasUntagged == 1 and not reliable then", "if false then");

    assertCaught(Promise.NO_STALE_READ);
  }

  @Test
  void aBuildThatTrustsAnEvictedIndexIsCaught() throws IOException {
    mutateScript("invalidate-tag", "ARGV[6] == '1'", "true");

    assertCaught(Promise.NO_STALE_READ, 2);
  }

  private void mutateScript(String name, String safeguard, String replacement) throws IOException {
    mutate("resources", "dev/rekindle/internal/storage/" + name + ".lua", safeguard, replacement);
  }

  private Path mutate(String root, String file, String safeguard, String replacement)
      throws IOException {
    String original = Files.readString(Path.of("src", "main", root, file));
    assertThat(original).as("the safeguard to remove from %s", file).containsOnlyOnce(safeguard);
    Path copy = mutant.resolve(file);
    Files.createDirectories(copy.getParent());
    return Files.writeString(copy, original.replace(safeguard, replacement));
  }

  /** On a slow machine, one short round may not bring the race about. */
  private void assertCaught(Promise promise) throws IOException {
    assertCaught(promise, 0);
  }

  private void assertCaught(Promise promise, int evictions) throws IOException {
    Set<Promise> broken = EnumSet.noneOf(Promise.class);
    for (int seed = 1; seed <= 5 && !broken.contains(promise); seed++) {
      broken.addAll(
          new Round(Topology.STANDALONE, seed, evictions, Stage.EVICT::equals, List.of(mutant))
              .run(directory)
              .broken());
    }
    assertThat(broken).contains(promise);
  }
}

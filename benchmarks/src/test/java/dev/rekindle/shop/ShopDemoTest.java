package dev.rekindle.shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.rekindle.testing.ChildJvm;
import dev.rekindle.testing.JavaCommand;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The README's command, in a JVM of its own. */
class ShopDemoTest {

  @Test
  void theDemoPrintsWhatItCountedAndExits() {
    try (ChildJvm demo = ChildJvm.start(ShopDemo.class, Shops.patientSettings("4s"))) {
      assertThat(count(demo, "correct answers")).isEqualTo(1000);
      assertThat(count(demo, "database queries")).isEqualTo(1);
      long paid = count(demo, "paid");
      long cancelled = count(demo, "cancelled on expiry");
      // On a busy machine a payment can come too late.
      assertThat(paid).isBetween(1L, 60L);
      assertThat(paid + cancelled).isEqualTo(100);
      assertThat(count(demo, "ms late, median")).isNotNegative();
      assertThat(demo.awaitExit()).isZero();
    }
  }

  @Test
  void theShopAndItsRedisEndWithTheProcessThatStartedThem() throws IOException {
    // Like Maven, this shell does not pass SIGTERM on.
    List<String> command = new ArrayList<>(List.of("sh", "-c", "\"$@\"; exit", "sh"));
    command.addAll(JavaCommand.with(List.of("-XX:TieredStopAtLevel=1", "-Dserve=true")));
    command.addAll(List.of("-cp", System.getProperty("java.class.path"), ShopDemo.class.getName()));
    command.addAll(List.of(Shops.patientSettings("1s")));
    Process launcher = new ProcessBuilder(command).redirectErrorStream(true).start();
    assertThat(launcher.inputReader().lines().anyMatch(line -> line.startsWith("The live page")))
        .isTrue();
    List<ProcessHandle> started = launcher.descendants().toList();
    try {
      assertThat(started).isNotEmpty();

      launcher.toHandle().destroy();

      // A process that has ended has no command, even if nobody has reaped it yet.
      await()
          .atMost(Shops.PATIENCE)
          .until(() -> started.stream().allMatch(process -> process.info().command().isEmpty()));
    } finally {
      started.forEach(ProcessHandle::destroyForcibly);
    }
  }

  private static long count(ChildJvm demo, String label) {
    String line = demo.awaitLine("  " + label, Duration.ofMinutes(3));
    return Long.parseLong(line.substring(line.lastIndexOf(' ') + 1));
  }
}

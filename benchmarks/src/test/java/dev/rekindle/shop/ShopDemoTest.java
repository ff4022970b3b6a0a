package dev.rekindle.shop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.testing.ChildJvm;
import java.time.Duration;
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

  private static long count(ChildJvm demo, String label) {
    String line = demo.awaitLine("  " + label, Duration.ofMinutes(3));
    return Long.parseLong(line.substring(line.lastIndexOf(' ') + 1));
  }
}

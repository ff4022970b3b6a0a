package dev.rekindle.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class CellRunTest {

  @Test
  void everyContenderTakesEveryPlaceEquallyOften() {
    List<String> contenders = List.of("a", "b", "c");
    for (String contender : contenders) {
      assertThat(
              IntStream.range(0, 6)
                  .map(round -> CellRun.order(contenders, round).indexOf(contender)))
          .containsExactlyInAnyOrder(0, 0, 1, 1, 2, 2);
    }
  }
}

package dev.rekindle.bench.plan;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.List;
import org.junit.jupiter.api.Test;

class CatalogueTest {

  @Test
  void selectsByNameAndPrefixInTheOrderOfAFullRun() {
    assertThat(Catalogue.select(List.of("web*", "hit")))
        .extracting(Cell::name)
        .containsExactly("hit", "web-20", "web-1");
  }

  @Test
  void namesASelectorThatMatchesNothing() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Catalogue.select(List.of("hit", "hti")))
        .withMessageContaining("hti");
  }

  @Test
  void everyTargetHasItsRivalsInItsCell() {
    assertThat(Catalogue.select(List.of("targets", "hit-cold", "backlog*", "web*")))
        .allSatisfy(cell -> assertThat(cell.contenders()).anyMatch(Target.of(cell).rivals()));
  }

  @Test
  void cellNamesAreUnique() {
    assertThat(Catalogue.CELLS).extracting(Cell::name).doesNotHaveDuplicates();
  }
}

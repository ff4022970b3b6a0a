package dev.rekindle.bench.report;

import static dev.rekindle.bench.peers.Contender.JETCACHE;
import static dev.rekindle.bench.peers.Contender.LETTUCE;
import static dev.rekindle.bench.peers.Contender.LETTUCE_TUNED;
import static dev.rekindle.bench.peers.Contender.MGET;
import static dev.rekindle.bench.peers.Contender.REKINDLE;
import static dev.rekindle.bench.peers.Contender.SPRING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.rekindle.bench.peers.Contender;
import dev.rekindle.bench.plan.Catalogue;
import dev.rekindle.bench.work.Metric;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.DoubleStream;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.xml.sax.InputSource;

class ReportTest {
  private final Results results = new Results();

  private static Result result(String cell, Contender contender, double... rounds) {
    return inRun(1, cell, contender, rounds);
  }

  private static Result inRun(int run, String cell, Contender contender, double... rounds) {
    Metric metric = Catalogue.cell(cell).headline();
    return new Result(
        run,
        cell,
        contender,
        "a test",
        DoubleStream.of(rounds).mapToObj(figure -> Map.of(metric, figure)).toList(),
        null);
  }

  private static String markdown(Results results) {
    return new Report(results, Catalogue.CELLS).markdown().replaceAll(" +", " ");
  }

  @Test
  void aSampleIsItsMedianAndHalfItsRange() {
    assertThat(new Sample(List.of(130.0, 90.0, 100.0)).summary()).isEqualTo("100 ±20%");
    assertThat(new Sample(List.of(1.0, 2.0, 4.0, 100.0)).median()).isEqualTo(3);
    assertThat(new Sample(List.of(7.0)).summary()).isEqualTo("7");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {"1234567.8|1,230,000", "19999|19,999", "0.012345|0.0123", "0|0"})
  void countsStayExactAndMeasurementsAreRounded(double value, String text) {
    assertThat(Numbers.format(value)).isEqualTo(text);
  }

  @Test
  void theBestLibraryIsTheFastestThatIsNoLimitAndNotHandTuned() {
    results.put(result("hit", REKINDLE, 900));
    results.put(result("hit", LETTUCE, 200));
    results.put(result("hit", JETCACHE, 250));
    results.put(result("hit", LETTUCE_TUNED, 500));
    results.put(result("hit", MGET, 2_000));

    assertThat(markdown(results)).contains("| 900/s | JetCache | 3.60x | 1 | 4x: **missed** |");
  }

  @Test
  void aTargetIsHeldAgainstTheLowestRun() {
    for (int run = 1; run <= 3; run++) {
      results.put(inRun(run, "put", REKINDLE, run == 2 ? 290 : 400 * run));
      results.put(inRun(run, "put", run == 2 ? SPRING : LETTUCE, 100));
    }

    assertThat(markdown(results))
        .contains("| 290/s | Spring | 2.90x to 12.0x | 3 | 3x: **missed** |");
    assertThat(Chart.svg(results)).contains("2.90x");
  }

  @Test
  void aRatioJustShortOfItsTargetIsNotRoundedUpToIt() {
    results.put(result("put", REKINDLE, 2_999));
    results.put(result("put", LETTUCE, 1_000));
    assertThat(markdown(results)).contains("| 2.99x | 1 | 3x: **missed** |");
  }

  @Test
  void aLossIsMarkedOnlyWhenTheRoundsDoNotOverlap() {
    results.put(result("hit-16", REKINDLE, 80, 90, 101));
    results.put(result("hit-16", LETTUCE, 100, 110, 120));
    assertThat(markdown(results)).doesNotContain("a loss");

    results.put(result("hit-16", REKINDLE, 80, 90, 99));
    assertThat(markdown(results)).contains("**0.81x, a loss**");
  }

  @Test
  void aLatencyIsComparedWithTheLowest() {
    results.put(result("latency", REKINDLE, 4));
    results.put(result("latency", LETTUCE, 2));
    results.put(result("latency", SPRING, 8));
    assertThat(markdown(results)).contains("**0.50x, a loss**");
  }

  @Test
  void aBoundIsHeldAgainstTheMedian() {
    results.put(result("stampede", REKINDLE, 2, 6, 7));
    assertThat(markdown(results)).contains("| 5: **missed** |");
  }

  @Test
  void aFailedContenderIsShownAndCountsAsMissing() {
    results.put(result("cacheable", REKINDLE, 100));
    results.put(new Result(1, "cacheable", SPRING, "a test", List.of(), "wrong value"));

    assertThat(markdown(results)).contains("| 100 | failed |");
    assertThat(results.missing(Catalogue.select(List.of("cacheable"))))
        .containsExactly("cacheable/spring");
  }

  @Test
  void aRerunReplacesOnlyItsOwnSavedResults(@TempDir Path directory) {
    Path file = directory.resolve("results.json");
    results.put(result("put", REKINDLE, 100));
    results.put(result("put", LETTUCE, 50));
    results.save(file);

    Results merged = Results.load(file);
    merged.put(result("put", REKINDLE, 200));
    assertThat(markdown(merged)).contains("| 200/s | Lettuce | 4.00x |");
  }

  @Test
  void theChartIsXmlWithTheRatioAndTheRival() throws Exception {
    results.put(result("put", REKINDLE, 300));
    results.put(result("put", SPRING, 100));

    var chart =
        DocumentBuilderFactory.newInstance()
            .newDocumentBuilder()
            .parse(new InputSource(new StringReader(Chart.svg(results))));
    assertThat(chart.getDocumentElement().getTextContent())
        .contains("3.00x", "Rekindle 300", "Spring 100");
  }

  @Test
  void fillingAPageReplacesOnlyWhatIsBetweenTheMarks() {
    assertThat(Page.fill("a\n<!-- x -->old<!-- /x -->\nb", Map.of("x", "$1 new\n")))
        .isEqualTo("a\n<!-- x -->\n\n$1 new\n<!-- /x -->\nb");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Page.fill("<!-- x -->", Map.of("x", "")))
        .withMessageContaining("<!-- /x -->");
  }

  @Test
  void theDocsPageHasAPlaceForEveryPart() throws IOException {
    results.put(result("put", REKINDLE, 300));
    String page = Files.readString(Path.of("..", "docs", "benchmarks.md"));
    assertThat(Page.fill(page, new Report(results, Catalogue.CELLS).parts()))
        .contains("Measured on a test.");
  }
}

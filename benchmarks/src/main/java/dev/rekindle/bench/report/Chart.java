package dev.rekindle.bench.report;

import dev.rekindle.bench.peers.Contender;
import dev.rekindle.bench.plan.Catalogue;
import dev.rekindle.bench.plan.Cell;
import dev.rekindle.bench.plan.Section;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** The README's chart: a pair of bars for each target cell, Rekindle and the best library. */
public final class Chart {
  private static final int WIDTH = 820;
  private static final int TOP = 52;
  private static final int ROW = 46;
  private static final int BARS_LEFT = 340;
  private static final int LONGEST_BAR = 250;

  private Chart() {}

  public static String svg(Results results) {
    Map<Cell, Comparison> pairs = new LinkedHashMap<>();
    for (Cell cell : Catalogue.select(List.of(Section.TARGETS.id()))) {
      Comparison.inEachRun(results, cell, Contender::isLibrary).stream()
          .findFirst()
          .ifPresent(pair -> pairs.put(cell, pair));
    }
    StringBuilder rows = new StringBuilder();
    int y = TOP;
    for (Map.Entry<Cell, Comparison> pair : pairs.entrySet()) {
      rows.append(row(pair.getKey(), pair.getValue(), y));
      y += ROW;
    }
    return String.format(
        Locale.ROOT,
        """
        <svg xmlns="http://www.w3.org/2000/svg" width="%1$d" height="%2$d" viewBox="0 0 %1$d %2$d" role="img"
             font-family="system-ui, Helvetica, Arial, sans-serif" font-size="13" fill="#1f2328">
        <title>Operations per second: Rekindle and the fastest other library</title>
        <rect width="100%%" height="100%%" rx="6" fill="#ffffff"/>
        <text x="16" y="28" font-size="15" font-weight="600">Operations per second in the lowest run (each pair to its own scale)</text>
        %3$s</svg>
        """,
        WIDTH,
        y + 4,
        rows);
  }

  private static String row(Cell cell, Comparison pair, int y) {
    double scale = LONGEST_BAR / Math.max(pair.own().median(), pair.theirs().median());
    return String.format(
            Locale.ROOT,
            """
            <text x="16" y="%1$d">%2$s</text>
            <text x="%3$d" y="%1$d" text-anchor="end" font-size="15" font-weight="600">%4$s</text>
            """,
            y + 21,
            cell.title().replace("`", ""),
            WIDTH - 16,
            Numbers.ratio(pair.ratio()))
        + bar(Contender.REKINDLE, pair.own(), scale, y, "#d9480f")
        + bar(pair.rival(), pair.theirs(), scale, y + 17, "#adb5bd");
  }

  private static String bar(
      Contender contender, Sample sample, double scale, int y, String colour) {
    long length = Math.round(sample.median() * scale);
    return String.format(
        Locale.ROOT,
        """
        <rect x="%d" y="%d" width="%d" height="15" fill="%s"/>
        <text x="%d" y="%d" font-size="11">%s %s</text>
        """,
        BARS_LEFT,
        y,
        length,
        colour,
        BARS_LEFT + length + 6,
        y + 12,
        contender.title(),
        Numbers.format(sample.median()));
  }
}

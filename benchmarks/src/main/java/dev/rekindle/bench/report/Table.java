package dev.rekindle.bench.report;

import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A Markdown table, padded so that it also reads well in a terminal. */
final class Table {
  private final List<List<String>> rows = new ArrayList<>();

  Table(List<String> headings) {
    rows.add(headings);
  }

  void add(List<String> row) {
    rows.add(row);
  }

  /** Returns the table under a heading, or nothing if it has no rows. */
  String under(String heading) {
    if (rows.size() == 1) {
      return "";
    }
    int[] widths =
        IntStream.range(0, rows.getFirst().size())
            .map(column ->
                rows.stream().mapToInt(row -> row.get(column).length()).reduce(3, Math::max))
            .toArray();
    List<String> lines = new ArrayList<>();
    rows.forEach(row -> lines.add(line(widths.length, i -> pad(row.get(i), widths[i], i == 0))));
    lines.add(1, line(widths.length, i -> "-".repeat(widths[i] - 1) + (i == 0 ? "-" : ":")));
    return "### " + heading + "\n\n" + String.join("\n", lines) + "\n\n";
  }

  private static String pad(String text, int width, boolean left) {
    String padding = " ".repeat(width - text.length());
    return left ? text + padding : padding + text;
  }

  private static String line(int columns, IntFunction<String> text) {
    return IntStream.range(0, columns)
        .mapToObj(text)
        .collect(Collectors.joining(" | ", "| ", " |"));
  }
}

package dev.rekindle.bench.report;

import java.util.Map;

/**
 * Fills the places of a Markdown page that lie between {@code <!-- name -->} and {@code <!-- /name
 * -->}.
 */
public final class Page {
  private Page() {}

  public static String fill(String page, Map<String, String> parts) {
    String filled = page;
    for (Map.Entry<String, String> part : parts.entrySet()) {
      String open = "<!-- " + part.getKey() + " -->";
      String close = "<!-- /" + part.getKey() + " -->";
      int start = filled.indexOf(open);
      int end = filled.indexOf(close, start);
      if (start < 0 || end < 0) {
        throw new IllegalArgumentException("the page lacks " + open + " followed by " + close);
      }
      filled = filled.substring(0, start) + open + "\n\n" + part.getValue() + filled.substring(end);
    }
    return filled;
  }
}

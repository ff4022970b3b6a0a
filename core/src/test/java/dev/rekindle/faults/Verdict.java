package dev.rekindle.faults;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The violations in a history, and counts that show how much was really judged. */
final class Verdict {
  static final String OPERATIONS = "operations";
  static final String FAULTS = "faults";

  private static final int EXAMPLES = 5;

  private final Map<String, Long> counts = new TreeMap<>();
  private final Map<Promise, List<String>> examples = new EnumMap<>(Promise.class);
  private final List<String> faults = new ArrayList<>();

  void count(String what) {
    counts.merge(what, 1L, Long::sum);
  }

  long counted(String what) {
    return counts.getOrDefault(what, 0L);
  }

  void injected(String fault, long start, long end) {
    count(FAULTS);
    count("fault: " + fault);
    faults.add(String.format("%s, %.0f to %.0f ms", fault, start / 1e6, end / 1e6));
  }

  void violation(Promise promise, String what, Op... evidence) {
    count("violations of " + promise);
    if (evidence.length > 0) {
      count(violationsOf(promise, evidence[0].subject()));
    }
    List<String> shown = examples.computeIfAbsent(promise, _ -> new ArrayList<>());
    if (shown.size() < EXAMPLES) {
      shown.add(
          promise + ": " + what + Stream.of(evidence).map(op -> "\n    " + op).collect(joining()));
    }
  }

  static String violationsOf(Promise promise, Subject subject) {
    return "violations of " + promise + " in " + subject;
  }

  Set<Promise> broken() {
    return examples.keySet();
  }

  void addCounts(Verdict other) {
    other.counts.forEach((what, count) -> counts.merge(what, count, Long::sum));
  }

  @Override
  public String toString() {
    return Stream.of(
            counts.entrySet().stream()
                .map(count -> String.format("%,12d %s", count.getValue(), count.getKey())),
            examples.values().stream().flatMap(List::stream),
            examples.isEmpty() ? Stream.<String>empty() : faults.stream())
        .flatMap(lines -> lines)
        .collect(joining("\n"));
  }
}

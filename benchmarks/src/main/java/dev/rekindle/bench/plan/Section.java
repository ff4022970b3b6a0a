package dev.rekindle.bench.plan;

import java.util.Locale;

/** A group of cells that is run and reported together. */
public enum Section {
  TARGETS,
  BREADTH,
  SCENARIOS;

  public String id() {
    return name().toLowerCase(Locale.ROOT);
  }
}

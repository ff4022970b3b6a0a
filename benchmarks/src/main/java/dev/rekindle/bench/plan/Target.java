package dev.rekindle.bench.plan;

import dev.rekindle.bench.peers.Contender;
import java.util.List;
import java.util.function.Predicate;

/** The ratio that Rekindle must reach in a cell, and the one that it aims for. */
public record Target(String cell, Goal must, Goal aim) {

  /** A multiple of the fastest contender among some. */
  public record Goal(double ratio, Rivals rivals) {}

  /** Whom a ratio is taken against. */
  public enum Rivals implements Predicate<Contender> {
    BEST_LIBRARY("best library"),
    LETTUCE("plain Lettuce"),
    LETTUCE_TUNED("tuned Lettuce"),
    CAFFEINE("Caffeine"),
    NONE("no cache");

    private final String title;

    Rivals(String title) {
      this.title = title;
    }

    public String title() {
      return title;
    }

    @Override
    public boolean test(Contender contender) {
      return switch (this) {
        case BEST_LIBRARY -> contender.isLibrary();
        case LETTUCE -> contender == Contender.LETTUCE;
        case LETTUCE_TUNED -> contender == Contender.LETTUCE_TUNED;
        case CAFFEINE -> contender == Contender.CAFFEINE;
        case NONE -> contender == Contender.NONE;
      };
    }
  }

  public static final List<Target> ALL =
      List.of(
          against(Rivals.BEST_LIBRARY, "hit", 3, 4),
          against(Rivals.LETTUCE_TUNED, "hit", 2, 2.5),
          against(Rivals.LETTUCE, "hit-1", 0.95, 1),
          against(Rivals.BEST_LIBRARY, "miss", 2.5, 3),
          against(Rivals.BEST_LIBRARY, "put", 3, 4),
          new Target("near", new Goal(2, Rivals.BEST_LIBRARY), new Goal(1, Rivals.CAFFEINE)),
          against(Rivals.BEST_LIBRARY, "backlog", 2, 3),
          against(Rivals.BEST_LIBRARY, "backlog-handler", 2, 3),
          against(Rivals.BEST_LIBRARY, "web-20", 2.5, 3),
          new Target("web-1", new Goal(1.4, Rivals.BEST_LIBRARY), new Goal(0.8, Rivals.NONE)));

  private static Target against(Rivals rivals, String cell, double must, double aim) {
    return new Target(cell, new Goal(must, rivals), new Goal(aim, rivals));
  }
}

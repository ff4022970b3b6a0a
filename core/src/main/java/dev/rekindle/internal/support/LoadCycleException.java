package dev.rekindle.internal.support;

import java.util.List;

/** A loader asked for a key whose load cannot end before that loader does. */
public final class LoadCycleException extends IllegalStateException {
  private static final long serialVersionUID = 1L;

  /** Takes the loads of the cycle, each of which waits for the next, and the last for the first. */
  public LoadCycleException(List<String> loads) {
    super(
        loads.size() == 1
            ? "the loader of "
                + loads.getFirst()
                + " asked for its own key, and would wait for itself"
            : "loaders would wait for each other: "
                + String.join(" needs ", loads)
                + " needs "
                + loads.getFirst());
  }
}

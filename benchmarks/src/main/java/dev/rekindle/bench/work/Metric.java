package dev.rekindle.bench.work;

/** A figure that a round reports. */
public enum Metric {
  RATE("per second", true),
  ALLOCATED("allocated B/op", false),
  CLIENT_CPU("JVM CPU µs/op", false),
  LOOP_CPU("CPU µs/op of Rekindle's I/O thread", false),
  REDIS_CPU("Redis CPU µs/op", false),
  P50("p50 ms", false),
  P99("p99 ms", false),
  MAX("max ms", false),
  LOADS("loads", false),
  COMMANDS("Redis commands", false),
  LAST_CALLER("last caller's delay ms", false),
  DELIVERED("events delivered", true),
  UNDELIVERED("events not delivered", false),
  EARLY("events early", false),
  SLOWEST_COMMAND("slowest command ms", false),
  COMMAND_RATE("Redis commands/s", false),
  REDIS_LOAD("Redis CPU % of a core", false),
  BYTES("Redis B/entry", false),
  EXTRA_BYTES("B over a plain SET", false),
  WAITERS("callers that waited", false),
  EXTRA_LOADS("second loads in a period", false),
  FIRST_RELOAD("first reload s", false),
  LAST_RELOAD("last reload s", true),
  BUSIEST("% of reloads in the busiest 0.5 s", false);

  private final String title;
  private final boolean higherIsBetter;

  Metric(String title, boolean higherIsBetter) {
    this.title = title;
    this.higherIsBetter = higherIsBetter;
  }

  public String title() {
    return title;
  }

  public boolean higherIsBetter() {
    return higherIsBetter;
  }
}

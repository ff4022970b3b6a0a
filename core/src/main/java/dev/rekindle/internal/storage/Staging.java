package dev.rekindle.internal.storage;

import dev.rekindle.internal.engine.Loop;
import dev.rekindle.internal.transport.Command;

/**
 * Keeps a cache's large values out of Lua, which copies and hashes every string. A plain {@code
 * SET} puts the value in a key of its own, and the script behind it renames that key, as {@code
 * lib/staged.lua} describes. For the loop only.
 */
final class Staging {
  /** For a smaller value, the further commands cost more than they save. */
  private static final int LEAST_BYTES = 4 << 10;

  /** Frees a value whose script never runs. */
  private static final String TTL_MILLIS = "10000";

  private static final long PAUSE_MILLIS = 10_000;

  private final Loop loop;
  private long pausedUntil = Long.MIN_VALUE;

  Staging(Loop loop) {
    this.loop = loop;
  }

  boolean takes(byte[] payload) {
    return payload.length >= LEAST_BYTES && loop.millis() >= pausedUntil;
  }

  /**
   * Takes no value for a while, because Redis has refused or lost one, which must be sent twice.
   */
  void pause() {
    pausedUntil = loop.millis() + PAUSE_MILLIS;
  }

  /** Returns the name, among the cache's own keys, that goes with a unique number. */
  static String name(long unique) {
    return "staged:" + Long.toUnsignedString(unique);
  }

  /**
   * Returns the command that stages a value, behind a gap for all that precedes it in its entry.
   */
  static Command set(String key, byte[] bodyStart, byte[] payload) {
    return Command.of("SET", key)
        .add(new byte[Entry.BODY_AT + bodyStart.length], payload)
        .add("PX")
        .add(TTL_MILLIS);
  }
}

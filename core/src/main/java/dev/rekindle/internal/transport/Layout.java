package dev.rekindle.internal.transport;

import io.lettuce.core.cluster.SlotHash;
import java.util.Arrays;

/**
 * The partitions that every cache is spread over. Partition {@code p} of {@code n} has as its hash
 * tag the smallest number whose slot lies in the {@code p}-th of {@code n} equal slot ranges.
 */
public final class Layout {
  private static final int CLUSTER_PARTITIONS = 64;

  private final String[] tags;
  private final int[] slots;
  private final boolean allowsBraces;

  private Layout(int partitions, boolean tagged, boolean allowsBraces) {
    this.allowsBraces = allowsBraces;
    tags = new String[partitions];
    slots = new int[partitions];
    Arrays.fill(tags, "");
    for (int number = 0, missing = tagged ? partitions : 0; missing > 0; number++) {
      int slot = SlotHash.getSlot(Integer.toString(number));
      int partition = slot * partitions / SlotHash.SLOT_COUNT;
      if (tags[partition].isEmpty()) {
        tags[partition] = "{" + number + "}:";
        slots[partition] = slot;
        missing--;
      }
    }
  }

  /** Returns the layout for a topology and the configured partition count, zero for none. */
  public static Layout of(boolean cluster, int partitions) {
    return of(cluster ? Sharding.FIRST_BRACE : Sharding.NONE, partitions);
  }

  static Layout of(Sharding sharding, int partitions) {
    int count = partitions == 0 && sharding != Sharding.NONE ? CLUSTER_PARTITIONS : partitions;
    return new Layout(Math.max(1, count), count > 0, sharding != Sharding.LAST_BRACE);
  }

  /** Returns whether a closing brace may follow the hash tag in a key. */
  public boolean allowsBraces() {
    return allowsBraces;
  }

  public int partitions() {
    return tags.length;
  }

  /** Returns what follows the cache's name in the partition's keys: "{tag}:", or nothing. */
  public String tag(int partition) {
    return tags[partition];
  }

  int slot(int partition) {
    return slots[partition];
  }
}

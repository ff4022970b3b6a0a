package dev.rekindle.internal.storage;

import dev.rekindle.internal.codec.Text;
import dev.rekindle.internal.engine.Admission;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A key's text in bytes, without the cache's prefix. */
public final class Key implements Comparable<Key> {
  final byte[] id;
  private final int hash;

  Key(byte[] id) {
    this.id = id;
    this.hash = Arrays.hashCode(id);
  }

  /** Part of the stored format: every instance must find a key in the same partition. */
  int partition(int partitions) {
    if (partitions == 1) {
      return 0;
    }
    return Integer.remainderUnsigned(Changes.digest(id), partitions);
  }

  /** Returns what a read of it counts as, in the limit on pending operations. */
  public int weight() {
    return Admission.weightOf(2 * id.length); // The caller's own key is about as large.
  }

  public String text() {
    return Text.decode(id);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Key key && Arrays.equals(id, key.id);
  }

  /** Keeps hash maps fast when users choose keys that collide. */
  @Override
  public int compareTo(Key other) {
    return Arrays.compare(id, other.id);
  }

  @Override
  public int hashCode() {
    return hash;
  }
}

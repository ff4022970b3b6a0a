package dev.rekindle.internal.storage;

import dev.rekindle.internal.codec.Text;
import dev.rekindle.internal.engine.Admission;
import dev.rekindle.internal.transport.Layout;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A key's text in bytes, without the cache's prefix. */
public final class Key implements Comparable<Key> {
  /** Stands for a closing brace where the server allows none. No UTF-8 text has this byte. */
  private static final byte BRACE = (byte) 0xFD;

  /** As Redis has it. For the loop only, as {@link #partitionIn} may respell it. */
  byte[] id;

  private final byte[] text;
  private final int hash;

  Key(byte[] id) {
    this.id = id;
    this.text = replace(id, BRACE, (byte) '}');
    this.hash = Arrays.hashCode(text);
  }

  /** Copies the bytes only if one changes. */
  private static byte[] replace(byte[] bytes, byte from, byte to) {
    byte[] replaced = null;
    for (int i = 0; i < bytes.length; i++) {
      if (bytes[i] == from) {
        replaced = replaced == null ? bytes.clone() : replaced;
        replaced[i] = to;
      }
    }
    return replaced == null ? bytes : replaced;
  }

  /** Spells it as the server needs, which is unknown when a caller's key is made. */
  int partitionIn(Layout layout) {
    if (!layout.allowsBraces()) {
      id = replace(text, (byte) '}', BRACE);
    }
    return partition(layout.partitions());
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
    return Admission.weightOf(2 * text.length); // The caller's own key is about as large.
  }

  public String text() {
    return Text.decode(text);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Key key && Arrays.equals(text, key.text);
  }

  /** Keeps hash maps fast when users choose keys that collide. */
  @Override
  public int compareTo(Key other) {
    return Arrays.compare(text, other.text);
  }

  @Override
  public int hashCode() {
    return hash;
  }
}

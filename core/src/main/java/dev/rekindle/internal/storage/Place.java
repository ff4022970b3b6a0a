package dev.rekindle.internal.storage;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rekindle.internal.transport.Layout;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The names of a cache's Redis keys under one layout: {@code root:[{tag}:]key} for entries and
 * {@code root#[{tag}:]what} for its own. Immutable.
 */
final class Place {
  /** Follows an expiring cache's name. That keeps its data from instances of format 0xF9. */
  static final char DATA_MARK = '~';

  final Descriptor.Arrangement arrangement;
  private final String root;
  private final Layout layout;
  private final byte[][] prefixes;
  private final byte[][] stateKeys;

  Place(String prefixedName, Descriptor.Arrangement arrangement) {
    String count = arrangement.partitions() == 0 ? "" : Integer.toString(arrangement.partitions());
    this.arrangement = arrangement;
    this.root = arrangement.reliable() ? prefixedName + DATA_MARK + count : prefixedName;
    this.layout = Layout.of(false, arrangement.partitions());
    this.prefixes = new byte[layout.partitions()][];
    this.stateKeys = new byte[layout.partitions()][];
    for (int partition = 0; partition < prefixes.length; partition++) {
      prefixes[partition] = (root + ":" + layout.tag(partition)).getBytes(UTF_8);
      // Layouts have hash tags in common.
      stateKeys[partition] = ownKey(partition, "state" + count).getBytes(UTF_8);
    }
  }

  int partitions() {
    return prefixes.length;
  }

  byte[] prefix(int partition) {
    return prefixes[partition];
  }

  byte[] stateKey(int partition) {
    return stateKeys[partition];
  }

  boolean isStateKey(byte[] redisKey) {
    return Stream.of(stateKeys).anyMatch(key -> Arrays.equals(key, redisKey));
  }

  String ownKey(int partition, String what) {
    return root + "#" + layout.tag(partition) + what;
  }

  byte[] entryKey(Key key) {
    byte[] prefix = prefix(key.partition(partitions()));
    return ByteBuffer.allocate(prefix.length + key.id.length).put(prefix).put(key.id).array();
  }

  /** Escaped names hold nothing that a pattern treats specially. */
  String entryPattern() {
    return root + ":*";
  }

  String ownPattern(String what) {
    return root + "#*" + what + "*";
  }

  /** Returns the key that is stored under this Redis key, or null if no entry can be. */
  @Nullable Key keyOf(byte[] redisKey) {
    int from = root.length() + 1;
    if (arrangement.partitions() > 0) {
      while (from < redisKey.length && redisKey[from] != ':') {
        from++;
      }
      from++;
    }
    if (from > redisKey.length) {
      return null;
    }
    Key key = new Key(Arrays.copyOfRange(redisKey, from, redisKey.length));
    byte[] prefix = prefix(key.partition(partitions()));
    return Arrays.equals(redisKey, 0, from, prefix, 0, prefix.length) ? key : null;
  }
}

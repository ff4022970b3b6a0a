package dev.rekindle.internal.storage;

import dev.rekindle.internal.codec.Text;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads packed tags, each of which is its length in two bytes and its text. */
final class Tags {
  private Tags() {}

  static List<byte[]> split(byte[] packed) {
    List<byte[]> tags = new ArrayList<>();
    for (int at = 0; at < packed.length; at = end(packed, at)) {
      tags.add(Arrays.copyOfRange(packed, at, end(packed, at)));
    }
    return tags;
  }

  static List<String> names(byte[] packed) {
    return split(packed).stream()
        .map(tag -> Text.decode(Arrays.copyOfRange(tag, 2, tag.length)))
        .toList();
  }

  static boolean contain(byte @Nullable [] packed, byte[] tag) {
    for (int at = 0; packed != null && at < packed.length; at = end(packed, at)) {
      if (Arrays.equals(packed, at, end(packed, at), tag, 0, tag.length)) {
        return true;
      }
    }
    return false;
  }

  private static int end(byte[] packed, int at) {
    return at + 2 + ((packed[at] & 0xFF) << 8 | (packed[at + 1] & 0xFF));
  }
}

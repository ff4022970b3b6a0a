package dev.rekindle.spring.internal.cache;

import static java.util.Objects.requireNonNull;

import dev.rekindle.internal.keys.KeyCodecs;
import dev.rekindle.internal.keys.KeyWriter;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.interceptor.SimpleKey;
import org.springframework.util.ReflectionUtils;

/** Spring's untyped keys as core writes them. A text that core would refuse becomes its digest. */
final class KeyText {
  private static final int LONGEST_BYTES = 4096;

  /** There is no accessor, and toString would make ("a, b") and ("a", "b") one key. */
  private static final Field ARGUMENTS =
      requireNonNull(ReflectionUtils.findField(SimpleKey.class, "params"));

  static {
    ReflectionUtils.makeAccessible(ARGUMENTS);
  }

  private KeyText() {}

  static String of(Object key) {
    String text;
    try {
      text =
          key instanceof SimpleKey
              ? KeyWriter.arguments(
                  (Object[]) requireNonNull(ReflectionUtils.getField(ARGUMENTS, key)))
              : KeyWriter.text(key);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(
          e.getMessage()
              + ". Name the parts that identify the entry, as in key = \"#user.id\" or key ="
              + " \"{#user.tenant, #user.id}\"",
          e);
    }
    return bounded(text);
  }

  /** Takes a prefix that Spring Data Redis would compute for this call, such as a tenant's. */
  static String of(@Nullable String prefix, Object key) {
    return prefix == null ? of(key) : bounded("\\@" + KeyWriter.text(List.of(prefix, of(key))));
  }

  /** Also gives the key's text in any application that declares the cache with the key's class. */
  static List<String> everySpellingOf(@Nullable String prefix, Object key) {
    return Stream.concat(
            Stream.of(of(prefix, key)),
            KeyCodecs.plainText(key).filter(text -> prefix == null && fits(text)).stream())
        .distinct()
        .toList();
  }

  private static String bounded(String text) {
    return fits(text) ? text : digest(text);
  }

  private static boolean fits(String text) {
    return text.length() <= LONGEST_BYTES / 3
        || text.codePoints().map(c -> c < 0x80 ? 1 : c < 0x800 ? 2 : c < 0x10000 ? 3 : 4).sum()
            <= LONGEST_BYTES;
  }

  private static String digest(String text) {
    ByteBuffer chars = ByteBuffer.allocate(2 * text.length());
    chars.asCharBuffer().put(text);
    try {
      return "\\#"
          + HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(chars.array()));
    } catch (NoSuchAlgorithmException e) {
      throw new AssertionError("every JVM has SHA-256", e);
    }
  }
}

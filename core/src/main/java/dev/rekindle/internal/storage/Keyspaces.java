package dev.rekindle.internal.storage;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.rekindle.internal.codec.Text;
import dev.rekindle.internal.support.Checks;
import dev.rekindle.internal.transport.Invalidations;
import dev.rekindle.internal.transport.Router;
import java.util.HexFormat;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * All keyspaces of a Rekindle, and the delivery of Redis's pushes to them.
 *
 * <p>In Redis a cache's name is percent-encoded. It then holds no {@code :}, {@code #} or {@code
 * ~}, so the first of these after the prefix ends it, and nothing that a pattern or a hash tag
 * would act on.
 */
public final class Keyspaces implements Invalidations {
  private static final Pattern NOT_IN_A_NAME = Pattern.compile("[^\\w.-]+");
  private static final Pattern NOT_IN_A_NAMESPACE = Pattern.compile("[^\\w.:/@=+|-]+");
  private static final HexFormat PERCENT = HexFormat.of().withPrefix("%").withUpperCase();

  private final String dataPrefix;
  private final String copyPrefix;
  private final Map<String, Keyspace> byPrefixedName = new ConcurrentHashMap<>();

  public Keyspaces(String keyPrefix, String namespace) {
    String escaped = escape(namespace, NOT_IN_A_NAMESPACE);
    this.dataPrefix = keyPrefix;
    this.copyPrefix = keyPrefix + escaped + (escaped.matches("(.*[:/])?") ? "" : "/");
  }

  private static String escape(String text, Pattern unsafe) {
    return unsafe.matcher(text).replaceAll(run -> PERCENT.formatHex(Text.encode(run.group())));
  }

  /** Thread-safe. */
  public Keyspace named(String name, boolean reliable, Router router) {
    String prefixed = (reliable ? dataPrefix : copyPrefix) + escape(name, NOT_IN_A_NAME);
    Checks.state(
        !copyPrefix.startsWith(prefixed + ":"),
        "the keys of ordinary caches start with "
            + copyPrefix
            + " and so lie inside cache \""
            + name
            + "\": write / for : in the namespace");
    Keyspace keyspace = new Keyspace(prefixed, reliable, router);
    return byPrefixedName.computeIfAbsent(keyspace.start(), _ -> keyspace);
  }

  /** Stops delivering pushes to a keyspace. Thread-safe. */
  public void forget(Keyspace keyspace) {
    byPrefixedName.remove(keyspace.start(), keyspace);
  }

  @Override
  public void changed(byte[] key) {
    if (!deliver(key, copyPrefix.length())) {
      var _ = deliver(key, dataPrefix.length());
    }
  }

  private boolean deliver(byte[] key, int nameFrom) {
    for (int end = nameFrom; end < key.length; end++) {
      if (key[end] == ':' || key[end] == '#' || key[end] == Place.DATA_MARK) {

        String name = new String(key, 0, end, US_ASCII);
        Keyspace expiring = key[end] == ':' ? null : holdingData(name);
        if (expiring != null && key[end] == '#') {
          expiring.unmarkedKeyPushed();
        }
        Keyspace keyspace = key[end] == Place.DATA_MARK ? expiring : byPrefixedName.get(name);
        if (keyspace != null) {
          keyspace.pushed(key);
        }
        return keyspace != null;
      }
    }
    return false;
  }

  private @Nullable Keyspace holdingData(String name) {
    Keyspace keyspace =
        byPrefixedName.getOrDefault(name + Place.DATA_MARK, byPrefixedName.get(name));
    return keyspace != null && keyspace.holdsData() ? keyspace : null;
  }

  @Override
  public void reset() {
    byPrefixedName.values().forEach(Keyspace::reset);
  }

  @Override
  public void sessionEnded() {
    byPrefixedName.values().forEach(Keyspace::sessionEnded);
  }

  @Override
  public void sessionBegan() {
    byPrefixedName.values().forEach(Keyspace::sessionBegan);
  }
}

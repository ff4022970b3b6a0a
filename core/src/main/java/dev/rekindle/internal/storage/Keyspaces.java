package dev.rekindle.internal.storage;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.rekindle.internal.transport.Invalidations;
import dev.rekindle.internal.transport.Router;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** All keyspaces of a Rekindle, and the delivery of Redis's pushes to them. */
public final class Keyspaces implements Invalidations {
  private final String keyPrefix;
  private final Map<String, Keyspace> byName = new ConcurrentHashMap<>();

  public Keyspaces(String keyPrefix) {
    this.keyPrefix = keyPrefix;
  }

  /** Thread-safe. */
  public Keyspace named(String name, Router router) {
    return byName.computeIfAbsent(name, _ -> new Keyspace(keyPrefix + name, router));
  }

  @Override
  public void changed(byte[] key) {
    int from = keyPrefix.length();
    for (int end = from; end < key.length; end++) {
      if (key[end] == ':' || key[end] == '#') {
        Keyspace keyspace = byName.get(new String(key, from, end - from, US_ASCII));
        if (keyspace != null) {
          keyspace.pushed(key);
        }
        return;
      }
    }
  }

  @Override
  public void reset() {
    byName.values().forEach(Keyspace::reset);
  }
}

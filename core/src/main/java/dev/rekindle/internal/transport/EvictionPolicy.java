package dev.rekindle.internal.transport;

import dev.rekindle.RedisSetupException;
import java.util.Set;

/**
 * What a server does when its memory is full.
 *
 * @param name its {@code maxmemory-policy}, or "" if that is unknown
 * @param whyUnknown what to tell a user who needs it known
 */
record EvictionPolicy(String name, String whyUnknown) {
  /** Hosted services have policies of their own, and "volatile" in a name promises nothing. */
  private static final Set<String> KEEPING_KEYS_WITHOUT_TTL =
      Set.of(
          "noeviction",
          "volatile-lru",
          "volatile-lfu",
          "volatile-lrm",
          "volatile-random",
          "volatile-ttl");

  static EvictionPolicy reported(Reply info, String assumed) {
    String name = info.infoField("maxmemory_policy");
    return new EvictionPolicy(name.isEmpty() ? assumed : name, "INFO does not show it");
  }

  static EvictionPolicy refused(Throwable refusal, String assumed) {
    return new EvictionPolicy(assumed, "allow INFO (+info). " + refusal.getMessage());
  }

  boolean mayEvict() {
    return !name.equals("noeviction");
  }

  boolean mayEvictAnyKey() {
    return !KEEPING_KEYS_WITHOUT_TTL.contains(name);
  }

  void requireDurable(String address) {
    if (name.isEmpty()) {
      throw new RedisSetupException(
          "Reliable expiry needs to know the maxmemory-policy of Redis at "
              + address
              + ". State it with assumeEvictionPolicy(...) if the server cannot tell: "
              + whyUnknown,
          null);
    }
    if (mayEvictAnyKey()) {
      throw new RedisSetupException(
          "Redis at "
              + address
              + " has maxmemory-policy "
              + name
              + ", which could discard entries before their expiry is handled. Set maxmemory-policy to noeviction or"
              + " a volatile-* policy, or give reliable caches a server of their own",
          null);
    }
  }
}

package dev.rekindle.bench.peers;

import java.util.Locale;

/** One way of doing a cell's work. Each gets a JVM of its own. */
public enum Contender {
  REKINDLE("Rekindle"),
  LETTUCE("Lettuce"),
  SPRING("Spring"),
  JETCACHE("JetCache"),
  REDISSON("Redisson"),
  REDISSON_BUCKET("Redisson buckets"),
  REDISSON_TUNED("Redisson tuned"),
  LETTUCE_TUNED("Lettuce tuned"),
  KEYSPACE("Keyspace events"),
  CAFFEINE("Caffeine"),
  MGET("redis-benchmark"),
  NONE("No cache");

  private final String title;

  Contender(String title) {
    this.title = title;
  }

  public String title() {
    return title;
  }

  /** Returns the name used on the command line. */
  public String id() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  /** Returns whether this one competes for "best library"; limits and hand tuning do not. */
  public boolean isLibrary() {
    return switch (this) {
      case LETTUCE, SPRING, JETCACHE, REDISSON, REDISSON_BUCKET, REDISSON_TUNED -> true;
      default -> false;
    };
  }

  /** Returns a cache name of its own, as long as every other contender's. */
  @SuppressWarnings("EnumOrdinal") // The names last for one run.
  public String cacheName() {
    return "items" + (char) ('a' + ordinal());
  }

  /** Opens what one application instance would: its own connections and threads. */
  public Client connect(Address address) {
    return switch (this) {
      case REKINDLE -> new RekindleClient(address);
      case LETTUCE -> new LettucePeer(address, false);
      case LETTUCE_TUNED, KEYSPACE, MGET -> new LettucePeer(address, true);
      case SPRING -> new SpringPeer(address);
      case JETCACHE -> new JetCachePeer(address);
      case REDISSON -> new RedissonPeer(address, RedissonPeer.Style.MAPS);
      case REDISSON_BUCKET -> new RedissonPeer(address, RedissonPeer.Style.BUCKETS);
      case REDISSON_TUNED -> new RedissonPeer(address, RedissonPeer.Style.EAGER_CLEAN_UP);
      case CAFFEINE, NONE -> new LocalPeer();
    };
  }
}

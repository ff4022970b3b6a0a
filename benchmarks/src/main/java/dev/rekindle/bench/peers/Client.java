package dev.rekindle.bench.peers;

import java.time.Duration;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** One application instance of a contender. A cell asks only for what its contenders have. */
public interface Client extends AutoCloseable {
  Duration TTL = Duration.ofMinutes(30);

  /** Room for every key of a near-cache cell. */
  int NEAR_ENTRIES = 100_000;

  default Store store(String name, Duration ttl) {
    throw lacks("a Redis cache");
  }

  /** As {@link #store}, with the codec that the library uses when it is given none. */
  default Store storeAsItComes(String name) {
    throw lacks("a codec of its own");
  }

  /** Returns a blocking read: a {@code @Cacheable} method if it has those, or else a bare one. */
  default LongFunction<@Nullable Item> blocking(String name, Lookup database) {
    Store store = store(name, TTL);
    return key -> store.getOrLoad(key, database).block();
  }

  /** Returns a cache in the JVM, in front of a store that it fills from the database. */
  default Lookup near(String name, Lookup database) {
    throw lacks("a near cache");
  }

  /** Returns a {@code @Cacheable} method whose body is the database. */
  default Lookup annotated(String name, Annotated.Mode mode, Lookup database) {
    throw lacks("@Cacheable");
  }

  default Tagged tagged(String name) {
    throw lacks("tags");
  }

  default Expiring expiring(String name) {
    throw lacks("expiry events");
  }

  @Override
  void close();

  private UnsupportedOperationException lacks(String feature) {
    return new UnsupportedOperationException(getClass().getSimpleName() + " lacks " + feature);
  }
}

package dev.rekindle.internal.testclock;

import dev.rekindle.internal.cache.Caches;
import dev.rekindle.internal.engine.OffsetClock;
import dev.rekindle.internal.transport.ConnectionSpec;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.Supplier;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * The time of one throw-away server, and of the instances in this JVM that connect to it alone.
 *
 * <p>It is found by the server's address, so code under test needs only the URI. Nothing but the
 * test support registers one, and only for a server that it has started. Thread-safe.
 */
public final class ServerTime {
  private static final Map<String, ServerTime> BY_ADDRESS = new ConcurrentHashMap<>();

  private final String address;
  private final Set<Caches> instances = ConcurrentHashMap.newKeySet();
  private final AtomicLong leadMillis = new AtomicLong();
  private final OffsetClock clock =
      new OffsetClock() {
        @Override
        public long steadyNanos() {
          return SYSTEM.nanos();
        }

        @Override
        public long redisLeadMillis() {
          return leadMillis.get();
        }
      };

  private ServerTime(String address) {
    this.address = address;
  }

  public static ServerTime register(String host, int port) {
    return BY_ADDRESS.computeIfAbsent(host + ":" + port, ServerTime::new);
  }

  public void unregister() {
    BY_ADDRESS.remove(address);
  }

  /** Starts an instance, on its server's time if that is registered. */
  public static Caches connect(ConnectionSpec connection, Supplier<Caches> start) {
    List<String> seeds = connection.addresses();
    ServerTime time = Set.copyOf(seeds).size() == 1 ? BY_ADDRESS.get(seeds.getFirst()) : null;
    if (time == null) {
      return start.get();
    }
    connection.clock = time.clock;
    Caches instance = start.get();
    time.instances.add(instance);
    instance.built().subscribe(null, null, () -> time.instances.remove(instance));
    return instance;
  }

  public long leadMillis() {
    return leadMillis.get();
  }

  /** Moves Redis's clock on, as scripts see it, and then the instances' timers. */
  public void skip(long millis) {
    leadMillis.addAndGet(millis);
    clock.advance(Duration.ofMillis(millis));
  }

  /** Puts Redis's clock back to the real time. The instances' monotonic time stays. */
  public void rewind() {
    leadMillis.set(0);
  }

  /** Completes when each instance is connected, knows the time, and has heard of every change. */
  public Mono<Void> catchUp() {
    return eachInstance(Caches::catchUp).then();
  }

  /** Emits the names of the caches whose expiry handlers have work. */
  public Flux<String> beingHandled() {
    return eachInstance(Caches::beingHandled).distinct();
  }

  public Mono<Void> closeInstances() {
    return eachInstance(Caches::close).then();
  }

  /** One that is closed meanwhile no longer counts. */
  private <T> Flux<T> eachInstance(Function<Caches, Publisher<T>> call) {
    return Flux.fromIterable(instances)
        .flatMap(instance ->
            Flux.from(call.apply(instance)).onErrorComplete(_ -> !instances.contains(instance)));
  }
}

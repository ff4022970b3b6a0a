package dev.rekindle.bench.work;

import dev.rekindle.bench.peers.Address;
import dev.rekindle.bench.peers.Client;
import dev.rekindle.bench.peers.Contender;
import dev.rekindle.bench.peers.Store;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import reactor.core.Disposable;

/**
 * What a workload runs on. Closing it closes what was opened, so an idle JVM has no connections.
 */
public final class Stage implements AutoCloseable {
  private static final int SMOKE_DIVISOR = 20;

  private final Deque<Disposable> opened = new ArrayDeque<>();
  private final Contender contender;
  private final Address address;
  private final boolean smoke;
  private final Servers servers;

  public Stage(Contender contender, Address address, boolean smoke) {
    this.contender = contender;
    this.address = address;
    this.smoke = smoke;
    servers = new Servers(address);
    opened.push(servers::close);
  }

  Contender contender() {
    return contender;
  }

  Address address() {
    return address;
  }

  Servers servers() {
    return servers;
  }

  boolean isSmoke() {
    return smoke;
  }

  String cacheName() {
    return contender.cacheName();
  }

  /** Returns a count, shrunk in a smoke run. */
  int scaled(int count) {
    return smoke ? Math.max(1, count / SMOKE_DIVISOR) : count;
  }

  Duration scaled(Duration time) {
    return smoke ? time.dividedBy(SMOKE_DIVISOR) : time;
  }

  /** Opens another application instance. */
  Client connect() {
    return own(contender.connect(address));
  }

  Store store() {
    return connect().store(cacheName(), Client.TTL);
  }

  <C extends Client> C own(C client) {
    onClose(client::close);
    return client;
  }

  void onClose(Disposable resource) {
    opened.push(resource);
  }

  @Override
  public void close() {
    while (!opened.isEmpty()) {
      opened.pop().dispose();
    }
  }
}

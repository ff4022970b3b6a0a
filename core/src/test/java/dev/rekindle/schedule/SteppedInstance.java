package dev.rekindle.schedule;

import dev.rekindle.Rekindle;
import dev.rekindle.SteppedEngine;
import dev.rekindle.testing.RedisServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** A Rekindle whose network, timers and user threads move only by {@link Step}s. */
final class SteppedInstance implements AutoCloseable {
  /** For the limits that Redis's clock judges. That one is real, and must decide nothing. */
  static final Duration BEYOND_A_RUN = Duration.ofMinutes(2);

  final String name;
  final SteppedEngine engine = new SteppedEngine();
  final Rekindle rekindle;
  private final RedisServer server;
  private final ServerSocketChannel listener = ServerSocketChannel.open();
  private final List<SteppedConnection> connections = new ArrayList<>();

  SteppedInstance(String name, RedisServer server, HeldLoop loop) throws IOException {
    this.name = name;
    this.server = server;
    listener.bind(new InetSocketAddress(server.host(), 0)).configureBlocking(false);
    rekindle =
        engine
            .drive(Rekindle.builder())
            .uri("redis://" + server.host() + ":" + listener.socket().getLocalPort())
            .clientResources(loop.resources)
            .commandTimeout(BEYOND_A_RUN)
            .connectTimeout(BEYOND_A_RUN)
            .connect();
  }

  /** Lets new connections in. They are made by other threads, at times that no seed fixes. */
  void accept() throws IOException {
    for (SocketChannel client; (client = listener.accept()) != null; ) {
      connections.add(
          new SteppedConnection(client.socket(), new Socket(server.host(), server.port())));
    }
  }

  /** Returns what would happen by itself, with no time passing. */
  List<Step> work() {
    List<Step> steps = new ArrayList<>();
    for (int i = 0; i < connections.size(); i++) {
      SteppedConnection connection = connections.get(i);
      connection.collectPushes();
      if (connection.hasCommand()) {
        steps.add(new Step(name + i + " command", connection::runCommand));
      }
      if (connection.hasReply()) {
        String kind = connection.pushIsNext() ? " push" : " reply";
        steps.add(new Step(name + i + kind, connection::deliverReply));
      }
    }
    for (Runnable task : engine.handoffs()) {
      steps.add(
          new Step(
              name + " user thread",
              () -> {
                engine.handoffs().remove(task);
                task.run();
              }));
    }
    return steps;
  }

  /** Returns the firing of each timer that is due within this time. */
  List<Step> timers(Duration within) {
    return engine.timers().stream()
        .filter(timer -> timer.due - engine.nanos() <= within.toNanos())
        .map(timer -> new Step(name + " timer at " + timer.due / 1_000_000 + " ms", timer::fire))
        .toList();
  }

  Step hangUp() {
    return new Step(name + " disconnected", () -> connections.forEach(SteppedConnection::hangUp));
  }

  @Override
  public void close() throws IOException {
    listener.close();
    connections.forEach(SteppedConnection::close);
  }
}

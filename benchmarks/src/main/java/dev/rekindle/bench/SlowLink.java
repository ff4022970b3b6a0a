package dev.rekindle.bench;

import dev.rekindle.testing.RedisServer;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** A way to a server on which every reply is late by a fixed time, however many are under way. */
final class SlowLink implements AutoCloseable {
  private final RedisServer server;
  private final Duration roundTrip;
  private final ServerSocket listener;

  SlowLink(RedisServer server, Duration roundTrip) throws IOException {
    this.server = server;
    this.roundTrip = roundTrip;
    listener = new ServerSocket(0, 128, InetAddress.getByName(server.host()));
    Thread.ofPlatform().daemon().start(this::accept);
  }

  String address() {
    return server.host() + ":" + listener.getLocalPort();
  }

  private void accept() {
    try {
      while (true) {
        Socket client = listener.accept();
        Socket redis = new Socket(server.host(), server.port());
        Thread.ofPlatform().daemon().start(() -> carry(client, redis, Duration.ZERO));
        Thread.ofPlatform().daemon().start(() -> carry(redis, client, roundTrip));
      }
    } catch (IOException _) {
      // It was closed.
    }
  }

  private static void carry(Socket from, Socket to, Duration delay) {
    try (from;
        to;
        ScheduledExecutorService later = Executors.newSingleThreadScheduledExecutor()) {
      to.setTcpNoDelay(true);
      InputStream in = from.getInputStream();
      byte[] buffer = new byte[256 << 10];
      for (int count; (count = in.read(buffer)) >= 0; ) {
        if (delay.isZero()) {
          to.getOutputStream().write(buffer, 0, count);
        } else {
          byte[] bytes = Arrays.copyOf(buffer, count);
          var _ =
              later.schedule(
                  () -> {
                    to.getOutputStream().write(bytes);
                    return null;
                  },
                  delay.toNanos(),
                  TimeUnit.NANOSECONDS);
        }
      }
    } catch (IOException _) {
      // One side has hung up.
    }
  }

  @Override
  public void close() throws IOException {
    listener.close();
  }
}

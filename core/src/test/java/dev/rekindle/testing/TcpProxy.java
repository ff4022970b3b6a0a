package dev.rekindle.testing;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;

/**
 * A network between clients and one server that fails on demand. Faults last until {@link #heal}.
 */
public final class TcpProxy implements AutoCloseable {
  private enum Fault {
    NONE,
    CUT,
    BLACK_HOLE,
    DROP_REPLIES
  }

  private final int targetPort;
  private final ServerSocket listener;
  private final Set<Link> links = ConcurrentHashMap.newKeySet();
  private Fault fault = Fault.NONE;
  private int arrivals;
  private volatile long bytesPerSecond = Long.MAX_VALUE;

  private TcpProxy(int targetPort, ServerSocket listener) {
    this.targetPort = targetPort;
    this.listener = listener;
    daemon(this::accept);
  }

  public static TcpProxy to(RedisServer server) {
    try {
      return to(server, new ServerSocket(0, 128, Port.loopback()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Takes over a listener, which may terminate TLS. */
  public static TcpProxy to(RedisServer server, ServerSocket listener) {
    return new TcpProxy(server.port(), listener);
  }

  public int port() {
    return listener.getLocalPort();
  }

  public String uri() {
    return "redis://" + Port.LOOPBACK + ":" + port();
  }

  /** Returns the number of open connections. */
  public int connections() {
    return links.size();
  }

  /** Returns how many connections have arrived, admitted or not. */
  public synchronized int arrivals() {
    return arrivals;
  }

  /** Closes every connection, and new ones as soon as they arrive. */
  public synchronized void cut() {
    fault = Fault.CUT;
    links.forEach(Link::close);
  }

  /** Discards all bytes both ways, and leaves the sockets open. */
  public synchronized void blackHole() {
    fault = Fault.BLACK_HOLE;
  }

  /** Lets commands reach Redis, and discards its replies and pushes. */
  public synchronized void dropReplies() {
    fault = Fault.DROP_REPLIES;
  }

  /** Holds back the bytes of the connections that are open now, and lets new ones work. */
  public synchronized void stall() {
    links.forEach(link -> link.flowing = new CompletableFuture<>());
  }

  /** Returns whether a stalled connection holds back this text. */
  public boolean holds(String text) {
    return links.stream().anyMatch(link -> link.held.contains(text));
  }

  /** Closes the clients' sockets only. What a stall holds still reaches Redis when it ends. */
  public void hangUpOnClients() {
    links.forEach(link -> closeQuietly(link.client));
  }

  /** Limits each direction of each connection to this rate, for good. */
  public void throttle(long bytesPerSecond) {
    this.bytesPerSecond = bytesPerSecond;
  }

  /** Ends the fault. Connections that lost bytes are closed, as TCP never delivers around a gap. */
  public synchronized void heal() {
    fault = Fault.NONE;
    links.forEach(link -> link.flowing.complete(null));
    links.stream().filter(link -> link.damaged).forEach(Link::close);
  }

  @Override
  public void close() {
    closeQuietly(listener);
    cut();
  }

  private void accept() {
    while (!listener.isClosed()) {
      Socket client = null;
      try {
        client = listener.accept();
        admit(client);
      } catch (IOException closedOrServerDown) {
        closeQuietly(client);
      }
    }
  }

  private synchronized void admit(Socket client) throws IOException {
    arrivals++;
    if (fault == Fault.CUT) {
      client.close();
      return;
    }
    Link link = new Link(client, new Socket(Port.loopback(), targetPort));
    links.add(link);
    daemon(() -> link.pump(link.client, link.server, false));
    daemon(() -> link.pump(link.server, link.client, true));
  }

  private synchronized boolean passes(Link link, boolean reply) {
    boolean lost = fault == Fault.BLACK_HOLE || (reply && fault == Fault.DROP_REPLIES);
    link.damaged |= lost;
    link.silent |= fault == Fault.BLACK_HOLE;
    return !lost && !link.silent && !(reply && link.damaged);
  }

  private static void daemon(Runnable task) {
    Thread thread = new Thread(task, "tcp-proxy");
    thread.setDaemon(true);
    thread.start();
  }

  private static void closeQuietly(Closeable socket) {
    try {
      if (socket != null) {
        socket.close();
      }
    } catch (IOException alreadyBroken) {
      // Closed is what was wanted.
    }
  }

  private final class Link {
    final Socket client;
    final Socket server;

    /** Has lost bytes, so no later reply may pass. */
    boolean damaged;

    /** May have lost a command's bytes, so no later command may pass either. */
    boolean silent;

    volatile CompletableFuture<Void> flowing = CompletableFuture.completedFuture(null);

    volatile String held = "";

    Link(Socket client, Socket server) {
      this.client = client;
      this.server = server;
    }

    void pump(Socket from, Socket to, boolean replies) {
      try {
        to.setTcpNoDelay(true);
        InputStream in = from.getInputStream();
        OutputStream out = to.getOutputStream();
        byte[] buffer = new byte[64 * 1024];
        for (int count = in.read(buffer); count >= 0; count = in.read(buffer)) {
          byte[] bytes = Arrays.copyOf(buffer, count);
          if (!replies && !flowing.isDone()) {
            bytes = collectWhileStalled(bytes, in);
          }
          flowing.join();
          LockSupport.parkNanos(count * 1_000_000_000L / bytesPerSecond);
          if (passes(this, replies)) {
            out.write(bytes);
          }
        }
      } catch (IOException closed) {
        // Either side may hang up at any time.
      } finally {
        close();
      }
    }

    private byte[] collectWhileStalled(byte[] first, InputStream in) {
      StringBuilder collected = new StringBuilder(new String(first, StandardCharsets.ISO_8859_1));
      held = collected.toString();
      try {
        while (!flowing.isDone()) {
          if (in.available() > 0) {
            collected.append(
                new String(in.readNBytes(in.available()), StandardCharsets.ISO_8859_1));
            held = collected.toString();
          }
          LockSupport.parkNanos(2_000_000);
        }
      } catch (IOException hungUp) {
        // What has been collected is still delivered.
      }
      return held.getBytes(StandardCharsets.ISO_8859_1);
    }

    void close() {
      links.remove(this);
      flowing.complete(null);
      closeQuietly(client);
      closeQuietly(server);
    }
  }
}

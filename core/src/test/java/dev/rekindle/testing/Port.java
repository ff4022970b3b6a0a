package dev.rekindle.testing;

import java.io.IOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.concurrent.ThreadLocalRandom;

/**
 * A loopback TCP port that stays free while its server is down. It lies below the ephemeral range,
 * so no outgoing connection takes it, and holding the UDP port of the same number keeps the
 * fixtures of other JVMs away.
 */
public final class Port implements AutoCloseable {
  /** The only address that the fixture listens on. */
  public static final String LOOPBACK = "127.0.0.1";

  private static final int FIRST = 12_000;
  private static final int CLUSTER_BUS_OFFSET = 10_000;

  private final DatagramSocket claim;
  private final int number;

  private Port(DatagramSocket claim) {
    this.claim = claim;
    this.number = claim.getLocalPort();
  }

  /** Reserves a port that nothing listens on. */
  public static Port reserve() {
    IOException last = null;
    for (int attempt = 0; attempt < 100; attempt++) {
      int number = FIRST + ThreadLocalRandom.current().nextInt(CLUSTER_BUS_OFFSET);
      Port port = null;
      try {
        port = new Port(new DatagramSocket(number, loopback()));
        listen(number).close();
        listen(number + CLUSTER_BUS_OFFSET).close();
        return port;
      } catch (IOException taken) {
        last = taken;
        if (port != null) {
          port.close();
        }
      }
    }
    throw new IllegalStateException("found no free loopback port", last);
  }

  static InetAddress loopback() {
    return InetAddress.getLoopbackAddress();
  }

  private static ServerSocket listen(int number) throws IOException {
    return new ServerSocket(number, 1, loopback());
  }

  public int number() {
    return number;
  }

  @Override
  public void close() {
    claim.close();
  }
}

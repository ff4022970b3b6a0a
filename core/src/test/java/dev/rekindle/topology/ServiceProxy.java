package dev.rekindle.topology;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.rekindle.testing.Port;
import dev.rekindle.testing.RedisServer;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;

/**
 * Imitates a hosted service in front of a real server, by replacing some commands with others. The
 * server gives every reply, so replies and pushes stay in order.
 */
final class ServiceProxy implements AutoCloseable {
  /** One connection's rule. */
  interface Rule {
    /**
     * Returns the command to send instead, whose name is in upper case, or throws to drop the
     * connection.
     */
    List<String> rewrite(List<String> command) throws IOException;
  }

  private final ServerSocket listener = new ServerSocket(0, 128, InetAddress.getLoopbackAddress());
  private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
  private final AtomicLong requests = new AtomicLong();
  private final AtomicLong arrivals = new AtomicLong();

  ServiceProxy(RedisServer server, Supplier<Rule> rules) throws IOException {
    Thread.startVirtualThread(() -> {
      try {
        while (true) {
          Socket client = listener.accept();
          arrivals.incrementAndGet();
          serve(client, new Socket(server.host(), server.port()), rules.get());
        }
      } catch (IOException closed) {
        // The test is over.
      }
    });
  }

  /** Returns a command whose reply is this error. */
  static List<String> error(String message) {
    return List.of("EVAL", "return redis.error_reply(ARGV[1])", "0", message);
  }

  String uri() {
    return "redis://" + Port.LOOPBACK + ":" + listener.getLocalPort();
  }

  /** Returns how many commands clients have sent. */
  long requests() {
    return requests.get();
  }

  long arrivals() {
    return arrivals.get();
  }

  private void serve(Socket client, Socket server, Rule rule) throws IOException {
    for (Socket socket : List.of(client, server)) {
      sockets.add(socket);
      socket.setTcpNoDelay(true);
    }
    Thread.startVirtualThread(() -> {
      try (client;
          server) {
        server.getInputStream().transferTo(client.getOutputStream());
      } catch (IOException hungUp) {
        // Either side may hang up at any time.
      }
    });
    Thread.startVirtualThread(() -> {
      try (client;
          server) {
        InputStream in = new BufferedInputStream(client.getInputStream());
        while (true) {
          List<String> command = read(in);
          requests.incrementAndGet();
          server.getOutputStream().write(encode(rule.rewrite(command)));
        }
      } catch (IOException hungUp) {
        // Or the rule did.
      }
    });
  }

  private static List<String> read(InputStream in) throws IOException {
    List<String> words = new ArrayList<>();
    for (int left = length(in); left > 0; left--) {
      words.add(new String(in.readNBytes(length(in)), ISO_8859_1));
      in.skipNBytes(2);
    }
    words.set(0, words.getFirst().toUpperCase(Locale.ROOT));
    return words;
  }

  /** Reads a line such as {@code *3} or {@code $12}. */
  private static int length(InputStream in) throws IOException {
    ByteArrayOutputStream line = new ByteArrayOutputStream();
    for (int next = in.read(); next != '\n'; next = in.read()) {
      if (next < 0) {
        throw new IOException("the client hung up");
      }
      line.write(next);
    }
    return Integer.parseInt(line.toString(ISO_8859_1).substring(1).strip());
  }

  private static byte[] encode(List<String> words) {
    StringBuilder text = new StringBuilder("*" + words.size() + "\r\n");
    words.forEach(
        word -> text.append('$').append(word.length()).append("\r\n").append(word).append("\r\n"));
    return text.toString().getBytes(ISO_8859_1);
  }

  @Override
  public void close() throws IOException {
    listener.close();
    for (Socket socket : sockets) {
      socket.close();
    }
  }
}

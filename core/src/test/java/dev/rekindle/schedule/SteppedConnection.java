package dev.rekindle.schedule;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.util.ArrayDeque;
import java.util.Queue;

/** A connection to a real Redis that carries one command, reply or push when it is told to. */
final class SteppedConnection {
  private final Socket client;
  private final Socket server;
  private final InputStream fromClient;
  private final InputStream fromServer;
  private final Queue<String> commands = new ArrayDeque<>();
  private final Queue<String> replies = new ArrayDeque<>();
  private boolean tracked;

  SteppedConnection(Socket client, Socket server) throws IOException {
    this.client = client;
    this.server = server;
    client.setTcpNoDelay(true);
    server.setTcpNoDelay(true);
    fromClient = new BufferedInputStream(client.getInputStream());
    fromServer = new BufferedInputStream(server.getInputStream());
  }

  /** Returns whether the client has sent a command that Redis has not run. */
  boolean hasCommand() {
    io(() -> {
      while (!client.isClosed() && fromClient.available() > 0) {
        commands.add(frame(fromClient));
      }
    });
    return !commands.isEmpty();
  }

  boolean hasReply() {
    return !replies.isEmpty() && !client.isClosed();
  }

  boolean pushIsNext() {
    return replies.element().startsWith(">");
  }

  /** Lets Redis run the oldest command, and holds its reply. */
  void runCommand() {
    String command = commands.remove();
    tracked |= command.contains("\r\nTRACKING\r\n");
    io(() -> replies.add(exchange(command)));
  }

  /** Holds the pushes that Redis has made so far. */
  void collectPushes() {
    if (tracked) {
      io(() -> exchange("PING\r\n"));
    }
  }

  private String exchange(String command) throws IOException {
    server.getOutputStream().write(command.getBytes(ISO_8859_1));
    String frame = frame(fromServer);
    for (; frame.startsWith(">"); frame = frame(fromServer)) {
      replies.add(frame);
    }
    return frame;
  }

  void deliverReply() {
    try {
      client.getOutputStream().write(replies.remove().getBytes(ISO_8859_1));
    } catch (IOException _) {
      // The client has given the connection up.
    }
  }

  /** Hangs up on the client. What it has sent can still reach Redis. */
  void hangUp() {
    hasCommand();
    io(client::close);
  }

  void close() {
    io(client::close);
    io(server::close);
  }

  /** Reads one value of RESP3, with all that is nested in it. */
  private static String frame(InputStream in) throws IOException {
    StringBuilder frame = new StringBuilder();
    for (int next = 0; next != '\n'; frame.append((char) next)) {
      if ((next = in.read()) < 0) {
        throw new EOFException();
      }
    }
    char type = frame.charAt(0);
    if ("$=!*>~%".indexOf(type) >= 0) {
      int count = Integer.parseInt(frame.substring(1).strip());
      if ("$=!".indexOf(type) >= 0) {
        return frame + new String(in.readNBytes(count + 2), ISO_8859_1);
      }
      for (int i = 0; i < (type == '%' ? 2 * count : count); i++) {
        frame.append(frame(in));
      }
    }
    return frame.toString();
  }

  private interface Io {
    void run() throws IOException;
  }

  private static void io(Io action) {
    try {
      action.run();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}

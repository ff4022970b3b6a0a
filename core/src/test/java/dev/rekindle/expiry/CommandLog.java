package dev.rekindle.expiry;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rekindle.testing.RedisServer;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.Socket;
import java.util.List;

/** What a server executed during an action, as {@code MONITOR} tells it. */
record CommandLog(List<String> lines) {
  private static final String END = "end-of-log";

  static CommandLog of(RedisServer server, Runnable action) throws IOException {
    try (Socket socket = new Socket(server.host(), server.port())) {
      socket.setSoTimeout((int) ExpiryFixture.PATIENCE.toMillis());
      socket.getOutputStream().write("MONITOR\r\n".getBytes(UTF_8));
      BufferedReader replies =
          new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));
      replies.readLine();
      action.run();
      server.commands().echo(END);
      return new CommandLog(replies.lines().takeWhile(line -> !line.contains(END)).toList());
    }
  }

  /** Counts the clients' commands that mention a text, without those that scripts sent. */
  long sent(String text) {
    return lines.stream().filter(line -> !fromScript(line) && line.contains(text)).count();
  }

  /** Returns the most arguments that any one script passed to commands. */
  int largestScript() {
    int largest = 0;
    int current = 0;
    for (String line : lines) {
      current = fromScript(line) ? current + line.split("\" \"", -1).length : 0;
      largest = Math.max(largest, current);
    }
    return largest;
  }

  /** Returns whether a line is a range query of the sorted set whose name ends this way. */
  static boolean scans(String line, String index) {
    return line.contains("\"ZRANGE") && line.contains(index + "\"");
  }

  private static boolean fromScript(String line) {
    return line.contains(" lua] ");
  }
}

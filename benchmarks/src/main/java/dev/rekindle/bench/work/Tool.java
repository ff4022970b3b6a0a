package dev.rekindle.bench.work;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The output of a program on the PATH. */
record Tool(String output) {

  static Tool run(Object... command) throws IOException, InterruptedException {
    List<String> words = Arrays.stream(command).map(String::valueOf).toList();
    Process process = new ProcessBuilder(words).redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    Expect.that(process.waitFor() == 0, command[0] + " failed: " + output);
    return new Tool(output);
  }

  /** Returns the number in the pattern's first group. */
  double number(String pattern) {
    Matcher matcher = Pattern.compile(pattern).matcher(output);
    Expect.that(matcher.find(), "no " + pattern + " in: " + output);
    return Double.parseDouble(matcher.group(1));
  }
}

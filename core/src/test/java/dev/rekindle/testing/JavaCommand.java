package dev.rekindle.testing;

import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** The command line of another JVM, which may do whatever this one's flags allow. */
public final class JavaCommand {
  private static final List<String> PERMISSIONS =
      List.of("--enable-native-access", "--sun-misc-unsafe-memory-access", "--add-opens");

  private JavaCommand() {}

  /** Returns this JVM's launcher and permissions, followed by {@code arguments}. */
  public static List<String> with(List<String> arguments) {
    Stream<String> launcher =
        Stream.of(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    Stream<String> permissions =
        ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
            .filter(flag -> PERMISSIONS.stream().anyMatch(flag::startsWith));
    return Stream.of(launcher, permissions, arguments.stream()).flatMap(part -> part).toList();
  }
}

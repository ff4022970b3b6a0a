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
    Stream<String> permissions =
        ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
            .filter(flag -> PERMISSIONS.stream().anyMatch(flag::startsWith));
    return bare(Stream.concat(permissions, arguments.stream()).toList());
  }

  /** Returns this JVM's launcher, followed by {@code arguments} alone. */
  static List<String> bare(List<String> arguments) {
    String launcher = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    return Stream.concat(Stream.of(launcher), arguments.stream()).toList();
  }
}

package dev.rekindle.testing;

import dev.rekindle.internal.support.Programs;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import redis.embedded.core.ExecutableProvider;

/** Starts one server process. */
interface Launcher {
  String LOG = "server.log";

  Running launch(Path directory, List<String> arguments);

  /**
   * Takes the first of: the binary in {@code rekindle.redis.binary} (a path, or {@code embedded}),
   * the image in {@code rekindle.redis.image}, Docker, a server on the PATH, the embedded binary.
   */
  static Launcher choose() {
    String image = System.getProperty("rekindle.redis.image", "");
    return binary()
        .map(Launcher::local)
        .orElse((directory, arguments) ->
            new RedisContainer(image.isEmpty() ? "redis:8" : image, directory, arguments));
  }

  /** Returns the binary that {@link #choose} takes, or nothing if it takes an image. */
  static Optional<Path> binary() {
    String binary = System.getProperty("rekindle.redis.binary", "");
    if (!binary.isEmpty()) {
      return Optional.of(binary.equals("embedded") ? embedded() : Path.of(binary).toAbsolutePath());
    }
    if (!System.getProperty("rekindle.redis.image", "").isEmpty() || RedisContainer.isUsable()) {
      return Optional.empty();
    }
    return Optional.of(Programs.serverOnPath().orElseGet(Launcher::embedded));
  }

  private static Launcher local(Path binary) {
    return (directory, arguments) ->
        new LocalProcess(
            new ProcessBuilder(
                    Stream.concat(Stream.of(binary.toString()), arguments.stream()).toList())
                .redirectErrorStream(true)
                .redirectOutput(Redirect.appendTo(directory.resolve(LOG).toFile())));
  }

  private static Path embedded() {
    try {
      return ExecutableProvider.newJarResourceProvider().get().toPath();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}

package dev.rekindle.testing;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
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
    String binary = System.getProperty("rekindle.redis.binary", "");
    if (!binary.isEmpty()) {
      return local(binary.equals("embedded") ? embedded() : Path.of(binary).toAbsolutePath());
    }
    String image = System.getProperty("rekindle.redis.image", "");
    if (!image.isEmpty() || RedisContainer.isUsable()) {
      return (directory, arguments) ->
          new RedisContainer(image.isEmpty() ? "redis:8" : image, directory, arguments);
    }
    return local(
        onPath("redis-server").or(() -> onPath("valkey-server")).orElseGet(Launcher::embedded));
  }

  private static Launcher local(Path binary) {
    return (directory, arguments) ->
        new LocalProcess(
            new ProcessBuilder(
                    Stream.concat(Stream.of(binary.toString()), arguments.stream()).toList())
                .redirectErrorStream(true)
                .redirectOutput(Redirect.appendTo(directory.resolve(LOG).toFile())));
  }

  private static Optional<Path> onPath(String name) {
    return Stream.of(System.getenv().getOrDefault("PATH", "").split(File.pathSeparator))
        .map(directory -> Path.of(directory, name).toAbsolutePath())
        .filter(Files::isExecutable)
        .findFirst();
  }

  private static Path embedded() {
    try {
      return ExecutableProvider.newJarResourceProvider().get().toPath();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}

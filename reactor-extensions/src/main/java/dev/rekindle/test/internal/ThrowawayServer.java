package dev.rekindle.test.internal;

import dev.rekindle.internal.support.Programs;
import java.nio.file.Path;

/** A Redis server that keeps nothing, and ends with this JVM at the latest. */
public interface ThrowawayServer extends AutoCloseable {
  String BINARY = "rekindle.test.redis-binary";
  String IMAGE = "rekindle.test.redis-image";

  /** Takes the first of: the binary or image that a property names, Testcontainers, the PATH. */
  static ThrowawayServer start() {
    String binary = System.getProperty(BINARY, "");
    if (!binary.isEmpty()) {
      return ProcessServer.start(Path.of(binary));
    }
    String image = System.getProperty(IMAGE, "");
    if (hasTestcontainers() && ContainerServer.isPossible()) {
      return new ContainerServer(image.isEmpty() ? "redis:8" : image);
    }
    if (!image.isEmpty()) {
      throw new IllegalStateException(
          IMAGE + " needs org.testcontainers:testcontainers and a running Docker");
    }
    return ProcessServer.start(
        Programs.serverOnPath()
            .orElseThrow(() ->
                new IllegalStateException(
                    "There is no Redis to start. Add org.testcontainers:testcontainers and run Docker,"
                        + " or put redis-server or valkey-server on the PATH, or set -D"
                        + BINARY)));
  }

  private static boolean hasTestcontainers() {
    return ThrowawayServer.class
            .getClassLoader()
            .getResource("org/testcontainers/DockerClientFactory.class")
        != null;
  }

  String host();

  int port();

  default String uri() {
    return "redis://" + host() + ":" + port();
  }

  @Override
  void close();
}

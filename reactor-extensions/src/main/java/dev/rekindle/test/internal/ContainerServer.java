package dev.rekindle.test.internal;

import org.testcontainers.DockerClientFactory;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.wait.strategy.Wait;

/** A server in Docker. Testcontainers removes it if this JVM does not. */
final class ContainerServer implements ThrowawayServer {
  private static final int PORT = 6379;

  private final GenericContainer<?> container;
  private final int port;

  ContainerServer(String image) {
    container = new GenericContainer<>(image);
    container
        .withExposedPorts(PORT)
        .withCommand("--save", "")
        .waitingFor(Wait.forLogMessage(".*Ready to accept connections.*", 1))
        .start();
    port = container.getMappedPort(PORT);
  }

  static boolean isPossible() {
    return DockerClientFactory.instance().isDockerAvailable();
  }

  @Override
  public String host() {
    return container.getHost();
  }

  @Override
  public int port() {
    return port;
  }

  @Override
  public void close() {
    container.stop();
  }
}

package dev.rekindle.testing;

import com.github.dockerjava.api.model.Info;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.testcontainers.DockerClientFactory;
import org.testcontainers.containers.BindMode;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.utility.DockerImageName;

/**
 * A server in a container that behaves like a local process: it shares the host's loopback, which
 * Sentinel and Cluster announce to clients, and sees its directory under the host's path.
 */
final class RedisContainer implements Running {
  private final GenericContainer<?> container;

  RedisContainer(String image, Path directory, List<String> arguments) {
    String owner = attribute(directory, "unix:uid") + ":" + attribute(directory, "unix:gid");
    container = new GenericContainer<>(DockerImageName.parse(image));
    container
        .withNetworkMode("host")
        .withFileSystemBind(directory.toString(), directory.toString(), BindMode.READ_WRITE)
        .withCreateContainerCmdModifier(create -> create.withUser(owner))
        .withCommand(
            Stream.concat(Stream.of("redis-server"), arguments.stream()).toArray(String[]::new))
        .start();
  }

  /** Whether Docker answers and its host network is ours: in a VM or a user namespace it is not. */
  static boolean isUsable() {
    if (!Files.exists(Path.of("/var/run/docker.sock"))
        || !System.getProperty("os.name").equals("Linux")
        || !DockerClientFactory.instance().isDockerAvailable()) {
      return false;
    }
    DockerClientFactory docker = DockerClientFactory.instance();
    Info info = docker.getInfo();
    return docker.dockerHostIpAddress().equals("localhost")
        && !String.valueOf(info.getOperatingSystem()).contains("Docker Desktop")
        && !String.valueOf(info.getSecurityOptions()).contains("rootless");
  }

  private static Object attribute(Path path, String name) {
    try {
      return Files.getAttribute(path, name);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public boolean isAlive() {
    return container.isRunning();
  }

  @Override
  public void freeze() {
    container.getDockerClient().pauseContainerCmd(container.getContainerId()).exec();
  }

  @Override
  public void thaw() {
    container.getDockerClient().unpauseContainerCmd(container.getContainerId()).exec();
  }

  @Override
  public void kill() {
    container.stop();
  }
}

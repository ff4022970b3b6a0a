package dev.rekindle.testing;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.codec.RedisCodec;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.output.ObjectOutput;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.ProtocolKeyword;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** One real server. It persists nothing unless its arguments say so. */
public final class RedisServer implements RedisDeployment {
  private static final Launcher LAUNCHER = Launcher.choose();
  private static final Pattern REPLICA_OFFSET = Pattern.compile("state=online,offset=(\\d+)");
  private static final RedisClient CLIENT = RedisClient.create();
  private static final Set<RedisServer> OPEN = ConcurrentHashMap.newKeySet();

  static {
    CLIENT.setOptions(ClientOptions.builder().autoReconnect(false).build());
    Runtime.getRuntime().addShutdownHook(new Thread(() -> OPEN.forEach(RedisServer::close)));
  }

  private final Port port = Port.reserve();
  private final Path directory;
  private final List<String> arguments = new ArrayList<>();
  private final Admin<String> text = new Admin<>(StringCodec.UTF8);
  private final Admin<byte[]> bytes = new Admin<>(ByteArrayCodec.INSTANCE);
  private volatile Running running;
  private volatile boolean frozen;

  private RedisServer(String configuration, Function<Path, List<String>> extra) {
    try {
      directory = Files.createTempDirectory("rekindle-redis");
      arguments.add(Files.writeString(directory.resolve("server.conf"), configuration).toString());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    arguments.addAll(List.of("--bind", host(), "--port", Integer.toString(port())));
    arguments.addAll(List.of("--dir", directory.toString()));
    arguments.addAll(extra.apply(directory));
    running = LAUNCHER.launch(directory, arguments);
    OPEN.add(this);
    awaitReady();
  }

  /**
   * Starts a server, for example {@code start("--maxmemory", "2mb")}, and waits until it answers.
   */
  public static RedisServer start(String... serverArgs) {
    return start(directory -> List.of(serverArgs));
  }

  /** Starts a server whose arguments name files in its {@link #directory()}. */
  public static RedisServer start(Function<Path, List<String>> serverArgs) {
    return new RedisServer("save \"\"\nrepl-diskless-sync-delay 0\n", serverArgs);
  }

  static RedisServer startSentinel(String configuration) {
    return new RedisServer(configuration, directory -> List.of("--sentinel"));
  }

  /** Returns this JVM's shared server. Use unique cache names on it, and never make it fail. */
  public static RedisServer shared() {
    return Shared.INSTANCE;
  }

  public String host() {
    return Port.LOOPBACK;
  }

  public int port() {
    return port.number();
  }

  /** Returns the server's working directory. */
  public Path directory() {
    return directory;
  }

  /** Includes the password, if the server was started with {@code --requirepass}. */
  @Override
  public String uri() {
    int password = arguments.indexOf("--requirepass") + 1;
    return "redis://"
        + (password > 0 ? ":" + arguments.get(password) + "@" : "")
        + host()
        + ":"
        + port();
  }

  @Override
  public List<RedisServer> primaries() {
    return List.of(this);
  }

  /** Returns a blocking connection. It does not reconnect: ask again after a fault. */
  public RedisCommands<String, String> commands() {
    return text.commands();
  }

  /** As {@link #commands()}, for bytes. */
  public RedisCommands<byte[], byte[]> binary() {
    return bytes.commands();
  }

  /** Sends any command, and returns its reply as strings, numbers, lists and maps. */
  public Object call(String command, String... args) {
    return commands()
        .dispatch(
            new Keyword(command),
            new ObjectOutput<>(StringCodec.UTF8),
            new CommandArgs<>(StringCodec.UTF8).addValues(args));
  }

  /** Returns a field of {@code INFO}, or an empty string if there is none. */
  public String info(String field) {
    return commands()
        .info("all")
        .lines()
        .filter(line -> line.startsWith(field + ":"))
        .map(line -> line.substring(field.length() + 1))
        .findFirst()
        .orElse("");
  }

  /** Waits until this primary's replica has every write made so far, by any client. */
  public void awaitReplica() {
    long written = Long.parseLong(info("master_repl_offset"));
    Poll.until(
        "the replica of " + this + " has caught up",
        () -> {
          Matcher replica = REPLICA_OFFSET.matcher(info("slave0"));
          return replica.find() && Long.parseLong(replica.group(1)) >= written;
        });
  }

  public boolean isAlive() {
    return running.isAlive();
  }

  /** Sends SIGKILL and waits until the process is gone. */
  public void kill() {
    running.kill();
    frozen = false;
    text.disconnect();
    bytes.disconnect();
  }

  /** Kills the server if it runs, starts it again on the same port, and waits until it answers. */
  public void restart() {
    kill();
    running = LAUNCHER.launch(directory, arguments);
    awaitReady();
  }

  /** Stops the process. Its sockets stay open and silent. */
  public void freeze() {
    running.freeze();
    frozen = true;
  }

  public void thaw() {
    running.thaw();
    frozen = false;
  }

  @Override
  public void close() {
    if (!OPEN.remove(this)) {
      return;
    }
    kill();
    port.close();
    try (Stream<Path> files = Files.walk(directory)) {
      files.sorted(Comparator.reverseOrder()).forEach(file -> file.toFile().delete());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public String toString() {
    return host() + ":" + port();
  }

  boolean answers() {
    return !frozen && isAlive();
  }

  boolean isPrimary() {
    return answers() && info("role").equals("master");
  }

  void awaitReplicating() {
    Poll.until(this + " replicates", () -> info("master_link_status").equals("up"));
  }

  private void awaitReady() {
    Poll.until(
        this + " answers",
        () -> {
          if (!isAlive()) {
            throw new IllegalStateException("Redis did not start with " + arguments + "\n" + log());
          }
          return !info("loading").equals("1");
        });
  }

  private String log() {
    try {
      return Files.readString(directory.resolve(Launcher.LOG));
    } catch (IOException e) {
      return "(no log)";
    }
  }

  private record Keyword(String word) implements ProtocolKeyword {
    @Override
    public byte[] getBytes() {
      return word.getBytes(StandardCharsets.US_ASCII);
    }

    @Override
    public String toString() {
      return word;
    }
  }

  /** A connection that opens on demand. */
  private final class Admin<T> {
    private final RedisCodec<T, T> codec;
    private StatefulRedisConnection<T, T> connection;

    Admin(RedisCodec<T, T> codec) {
      this.codec = codec;
    }

    synchronized RedisCommands<T, T> commands() {
      if (connection == null || !connection.isOpen()) {
        disconnect();
        connection = CLIENT.connect(codec, RedisURI.create(uri()));
      }
      return connection.sync();
    }

    synchronized void disconnect() {
      if (connection != null) {
        connection.close();
        connection = null;
      }
    }
  }

  private static final class Shared {
    static final RedisServer INSTANCE = start();
  }
}

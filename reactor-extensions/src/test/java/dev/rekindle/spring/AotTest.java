package dev.rekindle.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.testing.JavaCommand;
import dev.rekindle.testing.RedisServer;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.SpringApplicationAotProcessor;

/** An application that Boot has processed ahead of time, run from the generated code. */
class AotTest {

  @Test
  void theGeneratedApplicationCaches(@TempDir Path directory) throws Exception {
    String sources = directory.resolve("sources").toString();
    String classes = directory.resolve("classes").toString();
    String prefix = Apps.newPrefix();
    String app = AotApp.class.getName();

    java(
        classes,
        SpringApplicationAotProcessor.class.getName(),
        app,
        sources,
        classes,
        classes,
        "group",
        "app");
    try (Stream<Path> files = Files.walk(Path.of(sources))) {
      Stream<String> options =
          Stream.of("-proc:none", "-nowarn", "-d", classes, "-cp", classPath(classes));
      String[] arguments =
          Stream.concat(options, files.filter(Files::isRegularFile).map(Path::toString))
              .toArray(String[]::new);
      assertThat(ToolProvider.getSystemJavaCompiler().run(null, null, null, arguments)).isZero();
    }
    String output =
        java(
            classes,
            "-Dspring.aot.enabled=true",
            app,
            "--spring.data.redis.url=" + RedisServer.shared().uri(),
            "--spring.data.redis.timeout=1m",
            "--rekindle.key-prefix=" + prefix,
            "--rekindle.caches.secrets.ttl=2h");

    assertThat(output)
        .contains("generated: true", "calls: [method in transaction]", "RekindleCacheManager");
    assertThat(RedisServer.shared().commands().ttl(prefix + "secrets:()")).isGreaterThan(3_600);
  }

  private static String classPath(String classes) {
    return classes + File.pathSeparator + System.getProperty("java.class.path");
  }

  private static String java(String classes, String... arguments) throws Exception {
    List<String> command =
        Stream.concat(
                Stream.of("-XX:TieredStopAtLevel=1", "-cp", classPath(classes)),
                Stream.of(arguments))
            .toList();
    Process process =
        new ProcessBuilder(JavaCommand.with(command)).redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).as(output).isZero();
    return output;
  }
}

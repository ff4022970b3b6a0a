package dev.rekindle;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.testing.ChildJvm;
import dev.rekindle.testing.RedisServer;
import java.io.File;
import java.lang.module.FindException;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleDescriptor.Exports;
import java.lang.module.ModuleFinder;
import java.lang.module.ModuleReference;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Compiles the programs in {@code src/test/modules}, and runs them with no class path. */
class ModulePathTest {
  // An automatic module is always resolved, so each program is given only those that it would have.
  private static final String PLAIN =
      "lettuce.core|org.objenesis|reactor.core|org.reactivestreams|redis.clients.authentication.core";
  private static final String BOOT =
      PLAIN
          + "|micrometer.(commons|observation)"
          + "|spring.(aop|beans|boot|boot.autoconfigure|context|core|expression)";

  private static final List<ModuleReference> LIBRARIES =
      Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
          .flatMap(ModulePathTest::moduleAt)
          .toList();

  @TempDir Path classes;

  @Test
  void onlyTheApiIsExported() {
    assertThat(exportsOf("dev.rekindle")).containsExactly("dev.rekindle");
    assertThat(exportsOf("dev.rekindle.extensions"))
        .contains("dev.rekindle.operators", "dev.rekindle.spring", "dev.rekindle.micrometer")
        .noneMatch(name -> name.contains(".internal"));
  }

  @Test
  void aProgramThatRequiresOnlyRekindleGetsAHitAndAnExpiry() {
    assertThat(run("example.plain", PLAIN, RedisServer.shared().uri(), UUID.randomUUID() + ":"))
        .containsSubsequence(
            "Product[name=kettle]", "Product[name=kettle]", "Product[name=lantern]");
  }

  @Test
  void aBootApplicationGetsAHit() {
    List<String> output =
        run(
            "example.boot",
            BOOT,
            "--spring.data.redis.url=" + RedisServer.shared().uri(),
            "--rekindle.key-prefix=" + UUID.randomUUID() + ":",
            "--rekindle.connect-timeout=1m",
            "--rekindle.command-timeout=1m",
            "--rekindle.caches.products.ttl=1h");

    assertThat(output)
        .containsSubsequence(
            "module dev.rekindle.extensions", "Product[load=1]", "Product[load=1]");
  }

  private List<String> run(String module, String automaticModules, String... args) {
    String path =
        LIBRARIES.stream()
            .filter(library ->
                !library.descriptor().isAutomatic()
                    || library.descriptor().name().matches(automaticModules))
            .map(library -> Path.of(library.location().orElseThrow()).toString())
            .collect(joining(File.pathSeparator));
    String[] javac = {
      "--module-source-path", "src/test/modules", "-m", module, "-p", path, "-d", classes.toString()
    };
    assertThat(ToolProvider.getSystemJavaCompiler().run(null, null, null, javac)).isZero();

    // Without the limit, a service provider could bring in a module that nobody requires.
    List<String> java = new ArrayList<>(List.of("--limit-modules", module));
    java.addAll(List.of("-p", classes + File.pathSeparator + path));
    java.addAll(List.of("-m", module + "/" + module + ".Main"));
    java.addAll(List.of(args));
    try (ChildJvm program = ChildJvm.launch(java)) {
      List<String> output = program.readToEnd();
      assertThat(program.awaitExit()).as(String.join("\n", output)).isZero();
      return output;
    }
  }

  private static Stream<String> exportsOf(String module) {
    return LIBRARIES.stream()
        .map(ModuleReference::descriptor)
        .filter(descriptor -> descriptor.name().equals(module))
        .map(ModuleDescriptor::exports)
        .flatMap(exports -> exports.stream().filter(export -> !export.isQualified()))
        .map(Exports::source);
  }

  private static Stream<ModuleReference> moduleAt(String classPathEntry) {
    try {
      return ModuleFinder.of(Path.of(classPathEntry)).findAll().stream();
    } catch (FindException _) {
      return Stream.empty(); // Some test libraries cannot be modules.
    }
  }
}

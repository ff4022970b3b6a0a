package dev.rekindle;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.rekindle.operators.CacheOperators;
import dev.rekindle.testing.RedisServer;
import java.io.File;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

class ExtensionsArchitectureTest {
  private static final JavaClasses CLASSES = new ClassFileImporter().importPath("target/classes");

  private static void forbid(String from, String... to) {
    noClasses()
        .that()
        .resideInAPackage(from)
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(to)
        .check(CLASSES);
  }

  @Test
  void packagesDependOneWay() {
    slices().matching("dev.rekindle.(**)").should().beFreeOfCycles().check(CLASSES);
    forbid("dev.rekindle.operators..", "dev.rekindle.spring..", "..micrometer..");
    forbid("dev.rekindle.micrometer..", "dev.rekindle.spring..", "org.springframework..");
    forbid("dev.rekindle.spring.internal..", "..micrometer..", "io.lettuce..");
  }

  @Test
  void onlyCoresApiAndItsSharedPackagesAreUsed() {
    noClasses()
        .should()
        .dependOnClassesThat()
        .haveNameMatching("dev\\.rekindle\\.internal\\.(?!support\\.|keys\\.|testclock\\.).*")
        .check(CLASSES);
  }

  /** Runs in a JVM of its own. */
  public static class PlainUser {
    public static void main(String[] args) {
      try (Rekindle rekindle =
          Rekindle.builder().uri(args[0]).commandTimeout(Duration.ofMinutes(1)).connect()) {
        ReactiveCache<Integer, String> cache =
            rekindle
                .cache("c" + UUID.randomUUID(), Integer.class, String.class)
                .neverExpire()
                .build();
        String value =
            Mono.just("written")
                .transform(CacheOperators.writeThrough(cache, 1))
                .then(Mono.just("loaded").transform(CacheOperators.cached(cache, 1)))
                .contextWrite(Context.of("some", "context"))
                .block();
        System.out.println(
            value
                + ", Spring: "
                + ClassLoader.getSystemResource("org/springframework/core/Ordered.class"));
      }
    }
  }

  @Test
  void theOperatorsRunWithoutSpringAndMicrometer() throws Exception {
    String classPath =
        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
            .filter(entry -> !entry.matches(".*(springframework|micrometer).*\\.jar"))
            .collect(Collectors.joining(File.pathSeparator));
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();

    Process user =
        new ProcessBuilder(
                java,
                "-XX:TieredStopAtLevel=1",
                "-cp",
                classPath,
                PlainUser.class.getName(),
                RedisServer.shared().uri())
            .redirectErrorStream(true)
            .start();

    assertThat(user.getInputStream())
        .asString(StandardCharsets.UTF_8)
        .contains("written, Spring: null");
    assertThat(user.waitFor()).isZero();
  }
}

package dev.rekindle.values;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.Codec;
import dev.rekindle.testing.ChildJvm;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The default codec under other class loaders and JVM flags. */
class RuntimeTest {
  private static final String DENY = "--sun-misc-unsafe-memory-access=deny";
  private static final String OPEN = "--add-opens=java.base/java.lang.invoke=ALL-UNNAMED";

  @TempDir Path folder;

  record Note(String text) {}

  /** Returns a loader of an application whose subclass {@code Dog} has these fields. */
  private URLClassLoader release(String dogsFields) throws IOException {
    Path home = Files.createTempDirectory(folder, "release");
    Path source =
        Files.writeString(
            home.resolve("Animal.java"),
            """
            package zoo;
            public class Animal {
              private String name = "Rex";
              public static Animal load() { return new Dog(); }
            }
            class Dog extends Animal { %s }
            """
                .formatted(dogsFields));
    assertThat(
            ToolProvider.getSystemJavaCompiler()
                .run(null, null, null, "-proc:none", "-d", home.toString(), source.toString()))
        .isZero();
    return new URLClassLoader(new URL[] {home.toUri().toURL()}, getClass().getClassLoader());
  }

  @ParameterizedTest
  @EnumSource
  void aRestartedApplicationGetsObjectsOfItsOwnClasses(Format format) throws Exception {
    try (URLClassLoader first = release("int age = 3;");
        URLClassLoader second = release("int age = 3;");
        URLClassLoader changed = release("int age; String breed;")) {
      Class<?> animal = first.loadClass("zoo.Animal");
      Object dog = animal.getMethod("load").invoke(null);
      byte[] bytes = format.codec(animal).encode(dog);

      Object hit = format.codec(second.loadClass("zoo.Animal")).decode(bytes);
      assertThat(hit.getClass().getClassLoader()).isSameAs(second);
      assertThat(StateDump.of(hit)).isEqualTo(StateDump.of(dog));

      Codec<Object> next = format.codec(changed.loadClass("zoo.Animal"));
      if (format == Format.COPIES) {
        assertThatThrownBy(() -> next.decode(bytes))
            .hasMessageContaining("zoo.Dog had other fields");
      } else {
        assertThat(next.decode(bytes)).extracting("age", "breed").containsExactly(3, null);
      }
    }
  }

  private static String runWith(String... flags) {
    List<String> command = new ArrayList<>(List.of(flags));
    command.addAll(
        List.of(
            "-XX:TieredStopAtLevel=1",
            "-cp",
            System.getProperty("java.class.path"),
            RuntimeTest.class.getName()));
    try (ChildJvm child = ChildJvm.launchBare(command)) {
      return String.join("\n", child.readToEnd());
    }
  }

  public static void main(String[] args) {
    for (Format format : List.of(Format.DATA, Format.COPIES)) {
      System.out.println(format + " " + format.roundTrip(Note.class, new Note("hit")));
    }
  }

  @Test
  void noFlagIsNeeded() {
    assertThat(runWith()).contains("COPIES Note[text=hit]");
  }

  @Test
  void aJvmThatDeniesUnsafeIsToldTheFlagThatItThenNeeds() {
    assertThat(runWith(DENY)).contains("DATA Note[text=hit]", OPEN).doesNotContain("COPIES Note");
    assertThat(runWith(DENY, OPEN)).isEqualTo("DATA Note[text=hit]\nCOPIES Note[text=hit]");
  }
}

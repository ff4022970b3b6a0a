package dev.rekindle.docs;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Holds the manual's Java examples to the sources in this package, which the build compiles. */
class DocumentedCodeTest {
  private static final Path PROJECT = Path.of("..");
  private static final Path SOURCES = Path.of("src/test/java/dev/rekindle/docs");
  private static final Pattern JAVA_BLOCK = Pattern.compile("(?ms)^ *```java\\b.*?$(.*?)^ *```");

  @Test
  void everyJavaBlockInTheManualIsCompiled() throws IOException {
    List<String> sources = new ArrayList<>();
    for (Path source : files(SOURCES, ".java")) {
      sources.add(Files.readString(source));
    }
    List<Path> pages = new ArrayList<>(files(PROJECT, "README.md"));
    pages.addAll(files(PROJECT.resolve("docs"), ".md"));

    List<String> uncompiled = new ArrayList<>();
    for (Path page : pages) {
      for (String block : missingBlocks(Files.readString(page), sources)) {
        uncompiled.add(page.getFileName() + ":" + block);
      }
    }

    assertThat(pages).isNotEmpty();
    assertThat(uncompiled).as("blocks that are in no file of %s", SOURCES).isEmpty();
  }

  @Test
  void aBlockMustMatchWholeConsecutiveLines() {
    List<String> sources = List.of("void f() {\n    a();\n\n    b();\n    c();\n}");

    assertThat(missingBlocks("```java\na();\nb();\n```", sources)).isEmpty();
    assertThat(missingBlocks("```java\na();\nc();\n```", sources)).hasSize(1);
    assertThat(missingBlocks("```java\nf()\n```\n```yaml\nx: 1\n```", sources)).hasSize(1);
  }

  private static List<String> missingBlocks(String page, List<String> sources) {
    List<String> missing = new ArrayList<>();
    for (Matcher block = JAVA_BLOCK.matcher(page); block.find(); ) {
      List<String> lines = lines(block.group(1));
      if (sources.stream().allMatch(code -> Collections.indexOfSubList(lines(code), lines) < 0)) {
        missing.add(block.group(1));
      }
    }
    return missing;
  }

  private static List<String> lines(String code) {
    return code.lines().map(String::strip).filter(line -> !line.isEmpty()).toList();
  }

  private static List<Path> files(Path directory, String suffix) throws IOException {
    try (Stream<Path> files = Files.list(directory)) {
      return files.filter(file -> file.toString().endsWith(suffix)).sorted().toList();
    }
  }
}

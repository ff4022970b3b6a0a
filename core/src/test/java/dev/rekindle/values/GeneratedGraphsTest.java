package dev.rekindle.values;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import dev.rekindle.Codec;
import java.util.function.Function;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class GeneratedGraphsTest {
  private static final int GRAPHS = Integer.getInteger("rekindle.graphs", 400);

  private static void assertAllKept(
      Format format, Class<?> declared, int count, Function<Graphs, Object> generator) {
    Codec<Object> writer = format.codec(declared);
    Codec<Object> reader = format.codec(declared);
    for (int seed = 0; seed < count; seed++) {
      Object graph = generator.apply(new Graphs(seed));

      assertThatCode(() ->
              assertThat(StateDump.of(reader.decode(writer.encode(graph))))
                  .isEqualTo(StateDump.of(graph)))
          .as("seed %s as %s", seed, declared)
          .doesNotThrowAnyException();
    }
  }

  @ParameterizedTest
  @EnumSource
  void everyGraphComesBackWithTheSameState(Format format) {
    assertAllKept(format, Graphs.Node.class, GRAPHS, graphs -> graphs.node(4));
    assertAllKept(format, Object.class, GRAPHS, graphs -> graphs.node(4));
  }

  /** Large graphs are nearly always checked when they are written. Many small ones are not. */
  @ParameterizedTest
  @EnumSource
  void soDoesEverySmallValue(Format format) {
    assertAllKept(
        format,
        Graphs.Pair.class,
        10 * GRAPHS,
        graphs -> new Graphs.Pair(graphs.any(1), 0, null, null, null));
  }
}

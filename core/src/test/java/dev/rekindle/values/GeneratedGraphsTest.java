package dev.rekindle.values;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import dev.rekindle.Codec;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class GeneratedGraphsTest {
  private static final int GRAPHS = Integer.getInteger("rekindle.graphs", 400);

  @ParameterizedTest
  @EnumSource
  void everyGraphComesBackWithTheSameState(Format format) {
    for (Class<?> declared : new Class<?>[] {Graphs.Node.class, Object.class}) {
      Codec<Object> writer = format.codec(declared);
      Codec<Object> reader = format.codec(declared);
      for (int seed = 0; seed < GRAPHS; seed++) {
        Object graph = new Graphs(seed).node(4);

        assertThatCode(() ->
                assertThat(StateDump.of(reader.decode(writer.encode(graph))))
                    .isEqualTo(StateDump.of(graph)))
            .as("seed %s as %s", seed, declared)
            .doesNotThrowAnyException();
      }
    }
  }
}

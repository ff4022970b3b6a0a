package dev.rekindle.bench.peers;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ItemTest {

  @ParameterizedTest
  @ValueSource(ints = {20, 200, 10 << 10, 1 << 20})
  void encodesToTheSizeAskedFor(int bytes) {
    Item item = Item.of(123, bytes);
    byte[] json = Item.JSON.encode(item);
    assertThat(json).hasSize(bytes);
    assertThat(Item.JSON.decode(json)).isEqualTo(item);
  }
}

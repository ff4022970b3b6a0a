package dev.rekindle.internal.keys;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.KeyCodec;
import dev.rekindle.internal.codec.Text;
import java.math.BigDecimal;
import java.time.DayOfWeek;
import java.time.LocalDate;
import java.util.Random;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class KeyFuzzTest {
  private static final String[] PIECES = {
    ":",
    "\\",
    "\\0",
    "0",
    "1",
    "-",
    "+",
    ".",
    "E",
    "é",
    "\0",
    "\uD83D",
    "\uDE00",
    "\uFFFD",
    "MONDAY",
    "2027-01-04",
    "1-1-1-1-1",
    "00000001-0001-0001-0001-000000000001"
  };

  record Inner(String text, Integer number) {}

  record Outer(String first, Inner inner, String last) {}

  private final Random random = new Random(1);

  private String text() {
    return Stream.generate(() -> PIECES[random.nextInt(PIECES.length)])
        .limit(random.nextInt(6))
        .collect(Collectors.joining());
  }

  private <T> T orNull(T value) {
    return random.nextInt(5) == 0 ? null : value;
  }

  @Test
  void everyKeyComesBackFromItsBytesSoNoTwoShareThem() {
    KeyCodec<Outer> codec = KeyCodecs.forType(Outer.class);
    for (int i = 0; i < 30_000; i++) {
      Inner inner = new Inner(orNull(text()), orNull(random.nextInt()));
      Outer key = new Outer(orNull(text()), orNull(inner), orNull(text()));

      assertThat(codec.decode(Text.decode(Text.encode(codec.encode(key))))).isEqualTo(key);
    }
  }

  @ParameterizedTest
  @ValueSource(
      classes = {
        long.class,
        Double.class,
        BigDecimal.class,
        Character.class,
        UUID.class,
        LocalDate.class,
        DayOfWeek.class,
        Inner.class,
        Outer.class
      })
  <K> void anyTextIsEitherRefusedOrExactlyTheTextOfOneKey(Class<K> type) {
    KeyCodec<K> codec = KeyCodecs.forType(type);
    int accepted = 0;
    for (int i = 0; i < 5_000; i++) {
      String text = i % 2 == 0 ? text() : text() + ":\\0:" + text();
      K key;
      try {
        key = codec.decode(text);
      } catch (IllegalArgumentException refused) {
        continue;
      }
      accepted++;
      assertThat(codec.encode(key)).isEqualTo(text);
    }
    assertThat(accepted).isPositive();
  }

  @Test
  void anyBytesDecodeToATextThatIsStable() {
    byte[] alphabet = {'a', (byte) 0xED, (byte) 0xA0, (byte) 0xB0, (byte) 0x80, (byte) 0xF0, -1};
    for (int i = 0; i < 30_000; i++) {
      byte[] bytes = new byte[random.nextInt(9)];
      for (int at = 0; at < bytes.length; at++) {
        bytes[at] = alphabet[random.nextInt(alphabet.length)];
      }

      String text = Text.decode(bytes);

      assertThat(Text.decode(Text.encode(text))).isEqualTo(text);
    }
  }
}

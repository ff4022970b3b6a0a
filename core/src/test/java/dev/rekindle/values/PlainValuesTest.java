package dev.rekindle.values;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.Codec;
import dev.rekindle.TypeToken;
import dev.rekindle.internal.state.Declaration;
import dev.rekindle.internal.state.PlainValues;
import dev.rekindle.internal.state.ValueRefusal;
import java.io.Externalizable;
import java.io.ObjectInput;
import java.io.ObjectOutput;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.Vector;
import java.util.stream.Stream;
import org.apache.fory.annotation.Ignore;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A plain value is written without being decoded again. That must let no changed value through. */
@SuppressWarnings({"UnusedVariable", "JdkObsolete"})
class PlainValuesTest {
  record Box(Object content) {}

  record Checked(long id, String name, List<String> labels) {
    Checked {
      Objects.requireNonNull(name, "name");
      labels = List.copyOf(labels);
    }
  }

  record Escaped(String text) {
    Escaped {
      text = text.replace("&", "&amp;");
    }
  }

  record Reversed(List<String> items) {
    Reversed {
      Collections.reverse(items);
    }
  }

  record Swapped(String first, String second) {
    Swapped(String first, String second) {
      this.first = second;
      this.second = first;
    }
  }

  record Masked(String text) {
    @Override
    public String text() {
      return text.replaceAll("\\d", "*");
    }
  }

  record All(Box box, Checked checked, Escaped escaped, Reversed reversed, Swapped swapped) {}

  static class Bean {
    String name = "initial";
    Object link;
  }

  static class Annotated extends Bean {
    @Ignore String note;
  }

  public static class Forgetful implements Externalizable {
    private static final long serialVersionUID = 1L;
    String name;

    public Forgetful() {}

    @Override
    public void writeExternal(ObjectOutput out) {}

    @Override
    public void readExternal(ObjectInput in) {}
  }

  private static boolean skipsTheSecondCheck(Object value) {
    PlainValues plain = new PlainValues(new Declaration(All.class));
    assertThat(plain.needsNoCheck(value)).isFalse();
    plain.passed(value);
    return plain.needsNoCheck(value);
  }

  @Test
  void treesOfFieldsAndUsualContainersAreCheckedOnce() {
    assertThat(
            Stream.of(
                new Bean(),
                new Checked(1, "a", List.of("b")),
                new Box(new ArrayList<>(List.of(new Box(Optional.of(Instant.EPOCH))))),
                new HashMap<>(Map.of("a", new Box[] {new Box(new int[1])})),
                new TreeSet<>(Set.of(BigDecimal.ONE))))
        .allMatch(PlainValuesTest::skipsTheSecondCheck);
  }

  @Test
  void whatRunsCodeOrHasACycleIsCheckedEveryTime() {
    Bean loop = new Bean();
    loop.link = loop;

    assertThat(
            Stream.of(
                new Escaped("a"),
                new Reversed(new ArrayList<>()),
                new Swapped("a", "a"),
                new HashSet<>(Set.of(new Box(1))),
                new TreeSet<>(Comparator.reverseOrder()),
                new Vector<>(),
                Locale.ROOT,
                loop))
        .flatMap(part -> List.of(part, new Box(part), List.of(part)))
        .noneMatch(PlainValuesTest::skipsTheSecondCheck);
  }

  private static <V> void assertLaterValueRefused(Codec<V> codec, V harmless, V changed) {
    codec.encode(harmless);

    assertThatThrownBy(() -> codec.encode(changed)).isInstanceOf(ValueRefusal.class);
  }

  @ParameterizedTest
  @EnumSource
  void aHarmlessFirstValueDoesNotVouchForTheNext(Format format) {
    assertLaterValueRefused(format.codec(Escaped.class), new Escaped("a"), new Escaped("&"));
    assertLaterValueRefused(
        format.codec(Swapped.class), new Swapped("a", "a"), new Swapped("a", "b"));
    assertLaterValueRefused(format.codec(Box.class), new Box(1), new Box(new Thread()));
    assertLaterValueRefused(
        format.codec(new TypeToken<Map<String, List<Box>>>() {}.type()),
        Map.of("a", List.of(new Box(1))),
        Map.of("a", List.of(new Box(new Escaped("&")))));
  }

  private static void assertLaterValueKept(Format format, Object first, Object later) {
    Codec<Object> codec = format.codec(first.getClass());
    codec.encode(first);

    assertThat(StateDump.of(codec.decode(codec.encode(later)))).isEqualTo(StateDump.of(later));
  }

  @ParameterizedTest
  @EnumSource
  void whatASerializerWouldHonourHidesNoField(Format format) {
    Annotated annotated = new Annotated();
    annotated.note = "kept";
    Forgetful forgetful = new Forgetful();
    forgetful.name = "kept";
    Bean emptied = new Bean();
    emptied.name = null;

    assertLaterValueKept(format, new Masked("a"), new Masked("1"));
    assertLaterValueKept(format, new Annotated(), annotated);
    assertLaterValueKept(format, new Forgetful(), forgetful);
    assertLaterValueKept(format, new Bean(), emptied);
  }

  @Test
  void aNumberTooLargeToReadIsNotWritten() {
    Codec<Object> codec = Format.COPIES.codec(Box.class);

    assertLaterValueRefused(
        codec, new Box(BigDecimal.ONE), new Box(new BigDecimal(BigInteger.ONE, 2_000_000)));
    assertLaterValueRefused(codec, new Box(BigInteger.ONE), new Box(BigInteger.TWO.pow(200_000)));
  }

  @Test
  void dataThatItsDeclaredTypeCouldNotReadIsNotWritten() {
    Codec<Object> codec = Format.DATA.codec(new TypeToken<List<Long>>() {}.type());

    assertLaterValueRefused(codec, List.of(1L), List.of("text"));
  }
}

package dev.rekindle.values;

import static dev.rekindle.values.Format.COPIES;
import static dev.rekindle.values.Format.DATA;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.Codec;
import dev.rekindle.internal.codec.Compression;
import dev.rekindle.internal.state.ValueRefusal;
import dev.rekindle.outside.Stranger;
import dev.rekindle.outside.Tripwire;
import dev.rekindle.testing.ChildJvm;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.Vector;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@SuppressWarnings("JdkObsolete") // A Vector is written by Java serialization.
class CraftedEntriesTest {
  private static final int MUTATIONS = Integer.getInteger("rekindle.mutations", 10_000);

  /** The largest int, as Fory and as Java serialization write it. */
  private static final List<byte[]> HUGE =
      List.of(HexFormat.of().parseHex("ffffffff07"), HexFormat.of().parseHex("7ffffff0"));

  private static void assertRefused(Codec<?> codec, byte[] bytes, String cause) {
    assertThatThrownBy(() -> codec.decode(bytes))
        .isInstanceOf(ValueRefusal.class)
        .hasMessageContaining(cause);
  }

  @ParameterizedTest
  @EnumSource
  void aClassThatIsNotAllowedIsNotRead(Format format) {
    Codec<Object> lax = format.codec(Object.class, "dev.rekindle.outside");
    for (Object value :
        List.of(
            new Stranger(),
            new Stranger[0],
            Stranger.class,
            new Vector<>(List.of(Stranger.class)))) {
      assertRefused(format.codec(Object.class), lax.encode(value), "Stranger is not an allowed");
    }
  }

  @Test
  void namingAClassRunsNoneOfItsCode() {
    Codec<Object> codec = DATA.codec(Object.class);

    assertRefused(
        codec, ("#1{\"@type\":\"" + Tripwire.class.getName() + "\"}").getBytes(UTF_8), "allowed");
    assertRefused(
        codec, "#1{\"@type\":\"java.lang.ProcessBuilder\"}".getBytes(UTF_8), "inside the JDK");
    assertThat(System.getProperty("rekindle.tripwire")).isNull();
  }

  @Test
  void damagedEntriesEndInARefusalWithinASmallHeap() {
    List<String> options =
        List.of("-Xmx64m", "-XX:+ExitOnOutOfMemoryError", "-Drekindle.mutations=" + MUTATIONS);
    try (ChildJvm child = ChildJvm.start(options, CraftedEntriesTest.class)) {
      List<String> output = child.readToEnd();

      assertThat(output).as(String.join("\n", output)).contains("survived");
    }
  }

  public static void main(String[] args) {
    for (Format format : Format.values()) {
      cutOffValues(format.codec(Graphs.Node.class));
      hugeLengths(format);
      mutations(format);
    }
    deepNesting();
    byte[] bomb = new Compression(0, 8 << 20).pack(new byte[8 << 20]);
    assertThatThrownBy(() -> new Compression(0, 1 << 20).unpack(bomb))
        .hasMessageContaining("maxValueBytes");
    System.out.println("survived");
  }

  private static void cutOffValues(Codec<Object> codec) {
    byte[] whole = codec.encode(new Graphs(1).node(2));
    for (int length = 0; length < whole.length; length++) {
      assertRefused(codec, Arrays.copyOf(whole, length), "");
    }
  }

  private static void hugeLengths(Format format) {
    Codec<Object> codec = format.codec(Object.class);
    for (Object value :
        List.of(
            "text",
            new byte[3],
            new long[3],
            new String[] {"a"},
            new Object[3][],
            List.of(1, 2, 3),
            new ArrayList<>(Arrays.asList(null, null)),
            new HashMap<>(Map.of(1, 2)),
            new TreeMap<>(Map.of(1, 2)),
            new Vector<>(List.of(1)),
            BitSet.valueOf(new long[] {5}))) {
      byte[] whole = codec.encode(value);
      // In the format of data, the only lengths are inside a serialization stream.
      String[] around = new String(whole, UTF_8).split("(?=rO0AB)", 2);
      boolean embedded = format == DATA && around.length == 2;
      int end = embedded ? around[1].indexOf('"') : 0;
      byte[] target = embedded ? Base64.getDecoder().decode(around[1].substring(0, end)) : whole;
      for (int at = 0; at < target.length; at++) {
        for (byte[] huge : HUGE) {
          byte[] bytes = Arrays.copyOf(target, Math.max(target.length, at + huge.length));
          System.arraycopy(huge, 0, bytes, at, huge.length);
          String text = embedded ? Base64.getEncoder().encodeToString(bytes) : "";
          decodeOrRefuse(
              codec,
              embedded ? (around[0] + text + around[1].substring(end)).getBytes(UTF_8) : bytes);
        }
      }
    }
  }

  private static void mutations(Format format) {
    Codec<Object> codec = format.codec(Graphs.Node.class);
    Random random = new Random(12);
    for (int seed = 0; seed < MUTATIONS / 100; seed++) {
      Object graph = new Graphs(seed).node(2);
      byte[] whole = codec.encode(graph);
      for (int i = 0; i < 100; i++) {
        byte[] bytes = whole.clone();
        for (int edits = random.nextInt(1, 4); edits > 0; edits--) {
          int at = random.nextInt(bytes.length);
          int from = random.nextInt(bytes.length);
          if (random.nextBoolean()) {
            bytes[at] = (byte) random.nextInt();
          } else {
            int length = Math.min(random.nextInt(1, 24), bytes.length - Math.max(at, from));
            System.arraycopy(whole, from, bytes, at, length);
          }
        }
        decodeOrRefuse(codec, bytes);
      }
      assertThat(StateDump.of(codec.decode(whole))).isEqualTo(StateDump.of(graph));
    }
  }

  private static void deepNesting() {
    String list = "{\"@type\":\"java.util.ArrayList\",\"@items\":[";
    assertRefused(
        DATA.codec(Object.class),
        ("#1" + list.repeat(50_000) + "]}".repeat(50_000)).getBytes(UTF_8),
        "StreamConstraintsException");

    // The bytes that one more level adds are repeated.
    Codec<Object> codec = COPIES.codec(Object.class);
    byte[] two = codec.encode(List.of(List.of(List.of(1))));
    byte[] three = codec.encode(List.of(List.of(List.of(List.of(1)))));
    int at = Arrays.mismatch(two, three);
    int level = three.length - two.length;
    byte[] deep = Arrays.copyOf(three, at + 50_000 * level + two.length - at);
    for (int i = 0; i < 50_000; i++) {
      System.arraycopy(three, at, deep, at + i * level, level);
    }
    System.arraycopy(two, at, deep, at + 50_000 * level, two.length - at);
    assertRefused(codec, deep, "InsecureException");
  }

  private static void decodeOrRefuse(Codec<Object> codec, byte[] bytes) {
    try {
      codec.decode(bytes);
    } catch (ValueRefusal e) {
      assertThat(e).hasMessageNotContaining("OutOfMemoryError");
    }
  }
}

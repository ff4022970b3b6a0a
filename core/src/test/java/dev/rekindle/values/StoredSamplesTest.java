package dev.rekindle.values;

import static dev.rekindle.values.Format.COPIES;
import static dev.rekindle.values.Format.DATA;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.Codec;
import java.math.BigDecimal;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Bytes that are in users' servers. If a library's upgrade changes them, these tests say so. */
class StoredSamplesTest {
  record Product(
      long id, BigDecimal price, List<String> labels, Optional<String> note, ZonedDateTime added) {}

  record Shelf(Product first, Product second, Map<String, Object> extras) {}

  private static final Product LAMP =
      new Product(
          42,
          new BigDecimal("19.90"),
          List.of("new"),
          Optional.empty(),
          ZonedDateTime.parse("2031-10-26T02:30+01:00[Europe/Paris]"));

  private static final String RELEASED_JSON =
      "{\"id\":42,\"price\":19.90,\"labels\":[\"new\"],\"note\":null,"
          + "\"added\":\"2031-10-26T02:30:00+01:00[Europe/Paris]\"}";

  private static final String DATA_SAMPLE =
      """
      #1{"extras":{"@type":"java.util.TreeMap","@with":[{"@type":"java.util.Comparators$Natura\
      lOrderComparator","@value":"INSTANCE"}],"@items":["bits",{"@type":"java.io.Serializable"\
      ,"@with":[{"@type":"[B","@value":"rO0ABXNyABBqYXZhLnV0aWwuQml0U2V0bv2Ifjk0qyEDAAFbAARiaX\
      RzdAACW0p3BAAAAAB4cHVyAAJbSnggBLUSsXWTAgAAdwQAAAAAeHAAAAABAAAAAAAAAAV4"}],"@items":[]},"\
      counts",{"@type":"java.util.ArrayList","@items":[{"@type":"java.lang.Integer","@value":1\
      },{"@type":"java.lang.Long","@value":2}]}]},"first":{"added":"2031-10-26T02:30+01:00[Eur\
      ope/Paris]","id":42,"labels":{"@type":"List.of","@items":["new"]},"note":{"@type":"java.\
      util.Optional","@items":[]},"price":"19.90","@id":1},"second":{"@ref":1}}\
      """;

  private static final String COPY_SAMPLE =
      """
      fab7a3d861b01ce79500001b00006a01007c20494e5354414e4345040015106269747300b30100515daced00\
      05737200106a6176612e7574696c2e4269745365746efd887e3934ab210300015b0004626974737400025b4a\
      7704000000007870757200025b4a782004b512b1759302000077040000000078700000000100000000000000\
      057800001518636f756e7473005a02010004020006040000000054000000ffb080b0c40e00304575726f7065\
      2f506172697300ce010c0c6e657700fd006f02040207c6fe0a\
      """;

  private static Shelf shelf() {
    Map<String, Object> extras = new TreeMap<>(Comparator.<String>naturalOrder());
    extras.put("bits", BitSet.valueOf(new long[] {5}));
    extras.put("counts", new ArrayList<>(List.of(1, 2L)));
    return new Shelf(LAMP, LAMP, extras);
  }

  @ParameterizedTest
  @EnumSource
  void releasedJsonOpens(Format format) {
    assertThat(format.codec(Product.class).decode(RELEASED_JSON.getBytes(UTF_8))).isEqualTo(LAMP);
  }

  @Test
  void theJsonCodecWritesWhatWasReleased() {
    assertThat(Codec.json(Product.class).encode(LAMP)).asString(UTF_8).isEqualTo(RELEASED_JSON);
    assertThat(Codec.json(String.class).encode("plain")).asString(UTF_8).isEqualTo("plain");
  }

  @Test
  void dataIsWrittenAndReadAsSpecified() {
    Codec<Shelf> codec = DATA.codec(Shelf.class);
    assertThat(codec.encode(shelf())).asString(UTF_8).isEqualTo(DATA_SAMPLE);
    assertThat(codec.decode(DATA_SAMPLE.getBytes(UTF_8))).isEqualTo(shelf());
  }

  /** A new version of Fory changes the fingerprint. Any other change needs a new revision. */
  @Test
  void copiesAreWrittenAndReadAsBefore() {
    Codec<Shelf> codec = COPIES.codec(Shelf.class);

    assertThat(HexFormat.of().formatHex(codec.encode(shelf()))).isEqualTo(COPY_SAMPLE);
    assertThat(codec.decode(HexFormat.of().parseHex(COPY_SAMPLE))).isEqualTo(shelf());
  }

  @Test
  void aCopyWithAnotherFingerprintIsNotGivenToFory() {
    byte[] bytes = HexFormat.of().parseHex(COPY_SAMPLE);
    bytes[1]++;

    assertThatThrownBy(() -> COPIES.codec(Shelf.class).decode(bytes))
        .hasMessageContaining("another version");
  }
}

package dev.rekindle.values;

import static dev.rekindle.contract.Fleet.uniqueName;
import static dev.rekindle.contract.Waits.await;
import static dev.rekindle.values.Format.COPIES;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.Codec;
import dev.rekindle.ReactiveCache;
import dev.rekindle.Rekindle;
import dev.rekindle.contract.Fleet;
import dev.rekindle.internal.codec.Compression;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class CodecOptionsTest {
  @AutoClose static final Fleet FLEET = Fleet.onOwnServer();

  record Note(String text) {}

  @ParameterizedTest
  @EnumSource
  void oneSettingChangesTheCodecOfEveryCache(Format format) {
    try (Rekindle json =
        Fleet.connect(Fleet.patient(FLEET.server().uri()).defaultCodec(Codec::json))) {
      ReactiveCache<String, Note> cache =
          format.build(json.cache(uniqueName(), String.class, Note.class));
      await(cache.put("k", new Note("hi")));

      assertThat(FLEET.keyspace(cache).payload("k")).isEqualTo("{\"text\":\"hi\"}");
      assertThat(await(cache.get("k"))).isEqualTo(new Note("hi"));
    }
  }

  @ParameterizedTest
  @EnumSource
  void largeValuesAreCompressedAndReadWithoutTheOption(Format format) {
    String name = uniqueName();
    ReactiveCache<String, Note> packing =
        format.build(FLEET.here().cache(name, String.class, Note.class).compressAbove(500));
    Note large = new Note("again and ".repeat(10_000));
    await(packing.put("large", large).then(packing.put("small", new Note("a".repeat(400)))));

    assertThat(FLEET.keyspace(packing).payload("large")).hasSizeLessThan(2_000);
    assertThat(FLEET.keyspace(packing).payload("small")).contains("a".repeat(400));
    assertThat(
            await(format.build(FLEET.there().cache(name, String.class, Note.class)).get("large")))
        .isEqualTo(large);
  }

  @Test
  void instancesOnEitherSideOfThatSettingReadEachOthersData() {
    try (Rekindle json =
        Fleet.connect(Fleet.patient(FLEET.server().uri()).defaultCodec(Codec::json))) {
      String name = uniqueName();
      ReactiveCache<String, Note> before =
          Format.DATA.build(json.cache(name, String.class, Note.class));
      ReactiveCache<String, Note> after =
          Format.DATA.build(FLEET.here().cache(name, String.class, Note.class));

      assertThat(await(before.put("a", new Note("a")).then(after.get("a"))))
          .isEqualTo(new Note("a"));
      assertThat(await(after.put("b", new Note("b")).then(before.get("b"))))
          .isEqualTo(new Note("b"));
    }
  }

  @Test
  void bytesThatLookCompressedOrDoNotShrinkComeBackAsTheyWere() {
    byte[] noise = new byte[4096];
    new Random(8).nextBytes(noise);
    byte[] lookalike = new Compression(0, 4096).pack(new byte[4096]);
    ReactiveCache<String, byte[]> cache =
        COPIES.build(
            FLEET.here().cache(uniqueName(), String.class, byte[].class).compressAbove(999));

    for (byte[] value : new byte[][] {noise, lookalike, Arrays.copyOf(lookalike, 8)}) {
      assertThat(await(cache.put("k", value).then(cache.get("k")))).isEqualTo(value);
    }
    assertThat(new Compression(0, 4096).pack(noise)).isSameAs(noise);
  }

  @Test
  void theDefaultCodecWorksOutsideACache() {
    Codec<Note> codec = Codec.of(Note.class);

    assertThat(codec.decode(codec.encode(new Note("hi")))).isEqualTo(new Note("hi"));
    assertThat(codec.decode("{\"text\":\"hi\"}".getBytes(UTF_8))).isEqualTo(new Note("hi"));
  }
}

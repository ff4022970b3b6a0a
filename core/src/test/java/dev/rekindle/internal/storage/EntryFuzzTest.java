package dev.rekindle.internal.storage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.testing.RedisServer;
import io.lettuce.core.RedisClient;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.ByteArrayCodec;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** Feeds well-formed, damaged and random strings to the two readers of the entry format. */
class EntryFuzzTest {
  private static final Path LIBRARY =
      Path.of("src/main/resources/dev/rekindle/internal/storage/lib");
  private static final long SIX_BYTES = 1L << 48;

  private final Random random = new Random(1);

  private byte[] bytes(int length) {
    byte[] bytes = new byte[length];
    random.nextBytes(bytes);
    return bytes;
  }

  private static char letterOf(Entry entry) {
    return switch (entry.kind()) {
      case VALUE, ABSENT, EMPTY -> entry.kind().name().charAt(0);
      case NONE, FOREIGN -> '-';
    };
  }

  private byte[] fuzzed() {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    for (int headers = random.nextInt(4); headers > 0; headers--) {
      char kind = "VAELBX".charAt(random.nextInt(6));
      byte[] start =
          Entries.start(
              random.nextLong(SIX_BYTES),
              kind,
              random.nextLong(),
              random.nextLong(SIX_BYTES),
              random.nextInt(1 << 16),
              random.nextInt(3) == 0 ? bytes(random.nextInt(9)) : null);
      if (random.nextInt(4) == 0) { // What follows the header is then a limit.
        start[30] |= 0x40;
      }
      if (random.nextInt(4) == 0) { // Format 0xF9 has no version and no owner.
        out.write(0xF9);
        out.write(start, 1, 6);
        out.write(start, 13, 17);
      } else {
        out.writeBytes(start);
      }
    }
    out.writeBytes(bytes(random.nextInt(30)));
    byte[] raw = out.toByteArray();
    for (int damage = random.nextInt(3); damage > 0 && raw.length > 0; damage--) {
      raw[random.nextInt(raw.length)] = (byte) random.nextInt();
    }
    return random.nextInt(4) == 0 ? Arrays.copyOf(raw, random.nextInt(raw.length + 1)) : raw;
  }

  @Test
  void aHeaderComesBackAsItWasWrittenWhereverItLiesInTheBuffer() {
    for (int i = 0; i < 10_000; i++) {
      long written = random.nextLong(SIX_BYTES);
      long lifetime = random.nextLong(SIX_BYTES);
      long stamp = random.nextLong();
      int schema = random.nextInt(1 << 16);
      int offset = random.nextInt(9);
      byte[] payload = fuzzed();
      ByteBuffer buffer = ByteBuffer.allocate(256).put(bytes(offset));
      buffer.put(Entries.start(written, 'V', stamp, lifetime, schema, null)).put(payload);

      Entry entry = Entry.read(buffer.flip().position(offset));

      assertThat(List.of(entry.kind(), entry.written(), entry.lifetime(), entry.stamp()))
          .isEqualTo(List.of(Entry.Kind.VALUE, written, lifetime, stamp));
      assertThat(entry.schemaVersion).isEqualTo(schema);
      assertThat(entry.payload()).isEqualTo(payload);
    }
  }

  @Test
  void anyStringIsReadAndNothingIsMadeUp() {
    for (int i = 0; i < 100_000; i++) {
      byte[] raw = fuzzed();

      Entry entry = Entry.read(ByteBuffer.wrap(raw));

      int from = entry.kind() == Entry.Kind.FOREIGN ? 0 : raw.length - entry.payload().length;
      assertThat(entry.payload()).isEqualTo(Arrays.copyOfRange(raw, from, raw.length));
      assertThat(entry.deadline()).isNotNegative();
    }
  }

  @Test
  void javaAndLuaAgreeOnEveryString() throws IOException {
    String script =
        Files.readString(LIBRARY.resolve("clock.lua"))
            + Files.readString(LIBRARY.resolve("settings.lua"))
            + Files.readString(LIBRARY.resolve("entry.lua"))
            + """
            local reply = {}
            for i = 4, #ARGV do
              local entry, guard = occupant(ARGV[i])
              reply[i - 3] = format('%s %d %d', entry and entry.kind or '-',
                entry and entry.deadline or 0, guard and guard.deadline or 0)
            end
            return reply
            """;
    List<byte[]> arguments =
        new ArrayList<>(List.of(("" + SIX_BYTES).getBytes(UTF_8), new byte[25], new byte[0]));
    List<String> byJava = new ArrayList<>();
    for (int i = 0; i < 20_000; i++) {
      byte[] raw = fuzzed();
      Entry entry = Entry.read(ByteBuffer.wrap(raw));
      arguments.add(raw);
      byJava.add(letterOf(entry) + " " + entry.deadline() + " " + entry.guardedUntil());
    }

    try (RedisClient client = RedisClient.create(RedisServer.shared().uri());
        StatefulRedisConnection<byte[], byte[]> redis = client.connect(ByteArrayCodec.INSTANCE)) {
      List<byte[]> byLua =
          redis
              .sync()
              .eval(
                  script, ScriptOutputType.MULTI, new byte[0][], arguments.toArray(byte[][]::new));

      assertThat(byLua).map(line -> new String(line, UTF_8)).isEqualTo(byJava);
    }
  }
}

package dev.rekindle.internal.codec;

import dev.rekindle.internal.state.ValueRefusal;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.zip.Deflater;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;

/**
 * Compresses large payloads of any codec: a mark, and then a zlib stream. Every cache reads them,
 * so that the option can be turned on and off while entries exist.
 *
 * @param threshold the size above which payloads are compressed
 * @param limit the largest payload, before compression
 */
public record Compression(int threshold, int limit) {
  /** Long enough that the bytes of other codecs do not start with it by chance. */
  private static final byte[] MARK = {(byte) 0xFB, 'R', 'K', 'z', 'l', 'i', 'b', (byte) 0xC0};

  /** Returns whether these stored bytes are compressed. */
  public static boolean isMarked(byte[] payload) {
    return payload.length >= MARK.length
        && payload[0] == MARK[0]
        && Arrays.equals(payload, 0, MARK.length, MARK, 0, MARK.length);
  }

  /** Returns what to store. A payload that starts with the mark itself is always wrapped. */
  public byte[] pack(byte[] payload) {
    if (payload.length <= threshold && !isMarked(payload)) {
      return payload;
    }
    ByteArrayOutputStream packed = new ByteArrayOutputStream();
    packed.writeBytes(MARK);
    try (Deflater deflater = new Deflater(Deflater.BEST_SPEED);
        OutputStream zlib = new DeflaterOutputStream(packed, deflater, 8192)) {
      zlib.write(payload);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return packed.size() < payload.length || isMarked(payload) ? packed.toByteArray() : payload;
  }

  public byte[] unpack(byte[] stored) {
    return isMarked(stored) ? inflate(stored) : stored;
  }

  private byte[] inflate(byte[] stored) {
    try (InputStream zlib =
        new InflaterInputStream(
            new ByteArrayInputStream(stored, MARK.length, stored.length - MARK.length))) {
      byte[] payload = zlib.readNBytes(limit);
      if (zlib.read() >= 0) {
        throw new ValueRefusal("it expands to more than maxValueBytes");
      }
      return payload;
    } catch (IOException e) {
      throw ValueRefusal.from(e);
    }
  }
}

package dev.rekindle.internal.codec;

import dev.rekindle.Codec;
import dev.rekindle.internal.state.ClassPolicy;
import dev.rekindle.internal.state.Declaration;
import dev.rekindle.internal.state.ValueRefusal;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.apache.fory.Fory;
import org.apache.fory.memory.MemoryBuffer;

/**
 * The format of copies: a mark, eight bytes of fingerprint, and then Apache Fory's bytes. Those
 * have no field names, and number the declared classes, so they mean something only to the same
 * shape of classes and the same version of Fory. The fingerprint covers both.
 */
final class BinaryFormat implements Codec<Object> {
  /** No UTF-8 text has this byte. */
  static final byte MARK = (byte) 0xFA;

  /** Raise this when {@link ForySetup} or {@link FormSerializer} changes what is written. */
  private static final int REVISION = 1;

  private static final int LIBRARY = (REVISION + "/" + foryVersion()).hashCode();
  private static final int SLOTS =
      Integer.highestOneBit(Runtime.getRuntime().availableProcessors()) * 4;

  /** The slots are a cache line apart. */
  private static final int SPACING = 16;

  private final long fingerprint;
  private final ForySetup setup;

  /** A Fory serves one thread at a time. Its own pool blocks when empty; this one makes another. */
  private final AtomicReferenceArray<Fory> idle = new AtomicReferenceArray<>(SLOTS * SPACING);

  BinaryFormat(Declaration declaration, ClassPolicy classes) {
    this.setup = new ForySetup(declaration, classes);
    this.fingerprint = setup.fingerprint() + LIBRARY;
    release(setup.create());
  }

  /** The manifest's version is not available on the module path, nor the module's off it. */
  private static String foryVersion() {
    Properties properties = new Properties();
    try (InputStream file =
        Fory.class.getResourceAsStream(
            "/META-INF/maven/org.apache.fory/fory-core/pom.properties")) {
      if (file != null) {
        properties.load(file);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return properties.getProperty("version", "unknown");
  }

  @Override
  public byte[] encode(Object value) {
    Fory fory = borrow();
    try {
      MemoryBuffer buffer = fory.getBuffer();
      buffer.writerIndex(0);
      buffer.writeByte(MARK);
      buffer.writeInt64(fingerprint);
      fory.serialize(buffer, value);
      return buffer.getBytes(0, buffer.writerIndex());
    } finally {
      fory.resetBuffer();
      release(fory);
    }
  }

  @Override
  public Object decode(byte[] bytes) {
    MemoryBuffer buffer = MemoryBuffer.fromByteArray(bytes);
    buffer.readerIndex(1);
    if (buffer.readInt64() != fingerprint) {
      throw new ValueRefusal("it was written for other fields, or by another version of the codec");
    }
    Fory fory = borrow();
    try {
      Object value = fory.deserialize(buffer);
      if (buffer.remaining() != 0) {
        throw new ValueRefusal("bytes follow the value");
      }
      return value;
    } finally {
      release(fory);
    }
  }

  private static int slot(int attempt) {
    return (((int) Thread.currentThread().threadId() + attempt) & (SLOTS - 1)) * SPACING;
  }

  private Fory borrow() {
    for (int i = 0; i < SLOTS; i++) {
      int slot = slot(i);
      Fory fory = idle.getPlain(slot) == null ? null : idle.getAndSet(slot, null);
      if (fory != null) {
        return fory;
      }
    }
    return setup.create();
  }

  private void release(Fory fory) {
    for (int i = 0; i < SLOTS && !idle.compareAndSet(slot(i), null, fory); i++) {}
  }
}

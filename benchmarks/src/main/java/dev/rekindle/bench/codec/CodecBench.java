package dev.rekindle.bench.codec;

import dev.rekindle.Codec;
import dev.rekindle.internal.codec.CodecContext;
import dev.rekindle.internal.codec.ValueCodecs;
import java.lang.reflect.Type;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** Encodes and decodes one value under JMH, on one thread, with the codec as a cache has it. */
@State(Scope.Thread)
@SuppressWarnings("NullAway.Init") // JMH sets the parameters, then calls open().
public class CodecBench {
  /** The codecs compared. */
  public enum Format {
    JSON,
    ORDINARY,
    EXPIRING;

    Codec<Object> codec(Type type) {
      return ValueCodecs.bind(
          this == JSON ? Codec.json(type) : Codec.of(type),
          CodecContext.ofCaller().forData(this == EXPIRING));
    }
  }

  @Param public Format format;
  @Param public SampleValue sample;

  private Codec<Object> codec;
  private Object value;
  private byte[] bytes;

  @Setup
  public void open() {
    codec = format.codec(sample.type());
    value = sample.create();
    bytes = encode();
    if (!decode().equals(value)) {
      throw new IllegalStateException(format + " changed " + sample);
    }
  }

  @Benchmark
  public byte[] encode() {
    return codec.encode(value);
  }

  @Benchmark
  public Object decode() {
    return codec.decode(bytes);
  }
}

package dev.rekindle.internal.codec;

import static java.util.Objects.requireNonNull;

import dev.rekindle.Codec;
import dev.rekindle.internal.state.Declaration;
import dev.rekindle.internal.state.ValueRefusal;
import java.lang.reflect.Type;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.exc.InvalidDefinitionException;

/** Turns the codec that a cache was given into the one that it uses. */
public final class ValueCodecs {
  private ValueCodecs() {}

  private record Functions<V>(Function<V, byte[]> encoder, Function<byte[], V> decoder)
      implements PayloadCodec<V> {
    @Override
    public byte[] encode(V value) {
      return encoder.apply(value);
    }

    @Override
    public V decode(byte[] bytes) {
      return decoder.apply(bytes);
    }
  }

  /** Returns the codec of a type that is stored as it is, or null. */
  @SuppressWarnings("unchecked") // The caller vouches that the type is V.
  static <V> @Nullable PayloadCodec<V> raw(Type type) {
    if (type.equals(String.class)) {
      return (PayloadCodec<V>) new Functions<>(Text::encode, Text::decode);
    }
    return type.equals(byte[].class)
        ? (PayloadCodec<V>) new Functions<byte[]>(byte[]::clone, byte[]::clone)
        : null;
  }

  public static <V> Codec<V> json(Type type) {
    Codec<V> raw = raw(type);
    return raw != null ? raw : JsonCodec.standard(type, false);
  }

  /**
   * Returns the codec ready for use, which can take most of a second the first time.
   *
   * @throws ValueRefusal if the declared type shows that its values cannot be kept
   */
  @SuppressWarnings("unchecked") // The function was asked for a codec of V.
  public static <V> PayloadCodec<V> bind(Codec<V> codec, CodecContext context) {
    if (codec instanceof DefaultCodec<V> usual) {
      Codec<?> chosen =
          requireNonNull(context.defaults().apply(usual.type), "defaultCodec's result");
      return bindChosen((Codec<V>) chosen, context.allowing(usual.creator.packages()));
    }
    return bindChosen(codec, context);
  }

  private static <V> PayloadCodec<V> bindChosen(Codec<V> codec, CodecContext context) {
    return switch (codec) {
      case DefaultCodec<V> usual -> usual.in(context);
      case JsonCodec<V> json when json.standard && context.data() -> jsonData(json.type(), context);
      case PayloadCodec<V> own -> own;
      default -> {
        // A user's codec may reuse the array that it returns, and keep or change the one it gets.
        ScopedValue.Carrier cache = ScopedValue.where(DefaultCodec.CURRENT, context);
        yield new Functions<>(
            value -> cache.call(() -> codec.encode(value)).clone(),
            bytes -> cache.call(() -> codec.decode(bytes.clone())));
      }
    };
  }

  /** Also reads the default codec's format, so that no change of codec strands any data. */
  @SuppressWarnings("unchecked") // The format checks that a value has the type.
  private static <V> PayloadCodec<V> jsonData(Type type, CodecContext context) {
    Codec<V> json = JsonCodec.standard(type, true);
    Declaration declaration = new Declaration(type);
    Codec<V> portable = (Codec<V>) new PortableFormat(declaration, context.policyFor(declaration));
    return new Functions<>(
        json::encode, bytes -> (bytes[0] == PortableFormat.MARK ? portable : json).decode(bytes));
  }

  /** Returns as much of a codec's failure as is sure not to quote data. */
  public static String describe(Throwable error) {
    return switch (error) {
      case ValueRefusal refusal -> String.valueOf(refusal.getMessage());
      case InvalidDefinitionException definition -> definition.getOriginalMessage();
      default -> error.getClass().getName();
    };
  }
}

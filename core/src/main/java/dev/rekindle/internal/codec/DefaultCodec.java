package dev.rekindle.internal.codec;

import dev.rekindle.Codec;
import dev.rekindle.CodecException;
import dev.rekindle.internal.state.ValueRefusal;
import java.lang.reflect.Type;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * What {@link Codec#of} returns: a type whose format is chosen by the cache that uses it. A cache
 * that is given it directly calls {@link #in}. Inside a user's codec, such as one that encrypts, it
 * finds the cache through {@link #CURRENT}. Elsewhere it acts as in an ordinary cache.
 */
public final class DefaultCodec<V> implements Codec<V> {
  static final ScopedValue<CodecContext> CURRENT = ScopedValue.newInstance();

  final Type type;
  final CodecContext creator = CodecContext.ofCaller();
  private final Map<CodecContext, PayloadCodec<V>> bound = new ConcurrentHashMap<>();
  private volatile @Nullable PayloadCodec<V> standalone;

  public DefaultCodec(Type type) {
    this.type = type;
  }

  PayloadCodec<V> in(CodecContext context) {
    PayloadCodec<V> codec = bound.get(context);
    if (codec == null) {
      PayloadCodec<V> raw = ValueCodecs.raw(type);
      codec = raw != null ? raw : new StateCodec<>(type, context.allowing(creator.packages()));
      bound.put(context, codec);
    }
    return codec;
  }

  private PayloadCodec<V> current() {
    if (CURRENT.isBound()) {
      return in(CURRENT.get());
    }
    PayloadCodec<V> codec = standalone;
    if (codec == null) {
      codec = in(creator);
      standalone = codec;
    }
    return codec;
  }

  @Override
  public byte[] encode(V value) {
    try {
      return current().encode(value);
    } catch (ValueRefusal e) {
      throw published(e);
    }
  }

  @Override
  public V decode(byte[] bytes) {
    try {
      return current().decode(bytes);
    } catch (ValueRefusal e) {
      throw published(e);
    }
  }

  /** A cache reports a refusal in its own words. */
  private static RuntimeException published(ValueRefusal e) {
    return CURRENT.isBound() ? e : new CodecException(String.valueOf(e.getMessage()));
  }
}

package dev.rekindle.internal.codec;

import dev.rekindle.Codec;
import dev.rekindle.internal.state.ClassPolicy;
import dev.rekindle.internal.state.CopyCheck;
import dev.rekindle.internal.state.Declaration;
import dev.rekindle.internal.state.PlainValues;
import dev.rekindle.internal.state.ValueRefusal;
import java.lang.invoke.MethodType;
import java.lang.reflect.Type;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Stores a value's state: copies in the {@link BinaryFormat}, and data in the {@link
 * PortableFormat}. It gives out no bytes that it has not decoded and compared with the value,
 * unless {@link PlainValues} shows that they would pass. It reads both formats, because a cache can
 * become an expiring one with its entries. Plain JSON, which starts with neither format's mark, is
 * read as {@link Codec#json(Type)} reads it.
 */
final class StateCodec<V> implements PayloadCodec<V> {
  private final Class<?> root;
  private final ClassPolicy classes;
  private final PlainValues plain;
  private final byte mark;
  private final byte otherMark;
  private final Supplier<Codec<Object>> newOtherFormat;
  private volatile @Nullable Codec<Object> otherFormat;
  private final Codec<Object> format;
  private final Codec<Object> json;

  StateCodec(Type type, CodecContext context) {
    Declaration declaration = new Declaration(type);
    ValueRefusal refusal = declaration.refusal();
    if (refusal != null) {
      throw refusal;
    }
    this.root = MethodType.methodType(declaration.type().getRawClass()).wrap().returnType();
    this.classes = context.policyFor(declaration);
    this.plain = new PlainValues(declaration);
    this.mark = context.data() ? PortableFormat.MARK : BinaryFormat.MARK;
    this.otherMark = context.data() ? BinaryFormat.MARK : PortableFormat.MARK;
    this.format = format(declaration, context, classes);
    CodecContext other = context.forData(!context.data());
    this.newOtherFormat = () -> format(declaration, other, other.policyFor(declaration));
    this.json = JsonCodec.standard(type, context.data());
  }

  private static Codec<Object> format(
      Declaration declaration, CodecContext context, ClassPolicy classes) {
    return context.data()
        ? new PortableFormat(declaration, classes)
        : new BinaryFormat(declaration, classes);
  }

  private Codec<Object> readerOf(byte[] bytes) {
    if (bytes.length == 0 || bytes[0] != otherMark) {
      return bytes.length > 0 && bytes[0] == mark ? format : json;
    }
    Codec<Object> other = otherFormat;
    if (other == null) {
      other = newOtherFormat.get();
      otherFormat = other;
    }
    return other;
  }

  @Override
  public byte[] encode(V value) {
    byte[] bytes;
    Object copy;
    try {
      bytes = format.encode(value);
      if (plain.needsNoCheck(value)) {
        return bytes;
      }
      copy = decode(bytes);
    } catch (RuntimeException | StackOverflowError e) {
      // A walk of the value alone finds most causes, and can name the field.
      CopyCheck.verify(value, value, classes);
      throw ValueRefusal.from(e);
    }
    CopyCheck.verify(value, copy, classes);
    plain.passed(value);
    return bytes;
  }

  @Override
  @SuppressWarnings("unchecked") // The root is V's class.
  public V decode(byte[] bytes) {
    try {
      return (V) root.cast(readerOf(bytes).decode(bytes));
    } catch (RuntimeException | StackOverflowError e) {
      throw ValueRefusal.from(e);
    }
  }
}

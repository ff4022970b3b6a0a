package dev.rekindle.internal.codec;

import dev.rekindle.Codec;
import dev.rekindle.internal.state.ClassPolicy;
import dev.rekindle.internal.state.CopyCheck;
import dev.rekindle.internal.state.Declaration;
import dev.rekindle.internal.state.PlainValues;
import dev.rekindle.internal.state.ValueRefusal;
import java.lang.invoke.MethodType;
import java.lang.reflect.Type;

/**
 * Stores a value's state: copies in the {@link BinaryFormat}, and data in the {@link
 * PortableFormat}. It gives out no bytes that it has not decoded and compared with the value,
 * unless {@link PlainValues} shows that they would pass. Plain JSON, which starts with neither
 * format's mark, is read as {@link Codec#json(Type)} reads it.
 */
final class StateCodec<V> implements PayloadCodec<V> {
  private final Class<?> root;
  private final ClassPolicy classes;
  private final PlainValues plain;
  private final byte mark;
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
    this.format =
        context.data()
            ? new PortableFormat(declaration, classes)
            : new BinaryFormat(declaration, classes);
    this.json = JsonCodec.standard(type, context.data());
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
      return (V) root.cast((bytes.length > 0 && bytes[0] == mark ? format : json).decode(bytes));
    } catch (RuntimeException | StackOverflowError e) {
      throw ValueRefusal.from(e);
    }
  }
}

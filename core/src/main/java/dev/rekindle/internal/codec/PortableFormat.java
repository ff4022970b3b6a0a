package dev.rekindle.internal.codec;

import dev.rekindle.Codec;
import dev.rekindle.internal.state.ClassPolicy;
import dev.rekindle.internal.state.Declaration;
import dev.rekindle.internal.state.Form;
import dev.rekindle.internal.state.ValueRefusal;
import java.io.ByteArrayOutputStream;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.json.JsonMapper;

/**
 * The format of data, which {@code docs/values.md} specifies: {@code #1} and then JSON. Each place
 * in it has an expected type, which the declaration gives. A class is named only where it is not
 * that type, so declared classes can be renamed.
 */
final class PortableFormat implements Codec<Object> {
  /** No JSON text starts with this. */
  static final byte MARK = '#';

  static final String TYPE = "@type";
  static final String VALUE = "@value";
  static final String SETTINGS = "@with";
  static final String ITEMS = "@items";
  static final String CONSTANT = "@constant";
  static final String ID = "@id";
  static final String REFERENCE = "@ref";

  private static final byte VERSION = '1';
  private static final JsonMapper JSON = new JsonMapper(JsonCodec.factory(2 * Form.MAX_DEPTH + 2));

  private final JavaType type;
  private final ClassPolicy classes;
  private final ExpectedTypes expected = new ExpectedTypes();

  PortableFormat(Declaration declaration, ClassPolicy classes) {
    this.type = declaration.type();
    this.classes = classes;
    // Jackson loads its classes now, and not on an event loop.
    JSON.readTree(JSON.writeValueAsBytes(JSON.createObjectNode().put(ID, 1)));
  }

  @Override
  public byte[] encode(Object value) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream(256);
    bytes.write(MARK);
    bytes.write(VERSION);
    JSON.writeValue(bytes, new PortableWriter(expected).write(value, type));
    return bytes.toByteArray();
  }

  @Override
  public Object decode(byte[] bytes) {
    if (bytes[1] != VERSION) {
      throw new ValueRefusal("it has a later version of the format");
    }
    return PortableReader.read(JSON.readTree(bytes, 2, bytes.length - 2), type, expected, classes);
  }
}

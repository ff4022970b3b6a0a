package dev.rekindle.internal.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;

/**
 * UTF-8 that loses nothing. The JDK writes an unpaired surrogate as {@code ?}, which would make two
 * keys one; here it takes the three bytes of its code point, which no other text has.
 */
public final class Text {
  private Text() {}

  public static byte[] encode(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (Character.isSurrogate(text.charAt(i))) {
        return encodeWithSurrogates(text);
      }
    }
    return text.getBytes(UTF_8);
  }

  private static byte[] encodeWithSurrogates(String text) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    int from = 0;
    int i = 0;
    while (i < text.length()) {
      int point = text.codePointAt(i);
      if (Character.getType(point) == Character.SURROGATE) {
        out.writeBytes(text.substring(from, i).getBytes(UTF_8));
        out.write(0xED);
        out.write(0x80 | ((point >> 6) & 0x3F));
        out.write(0x80 | (point & 0x3F));
        from = i + 1;
      }
      i += Character.charCount(point);
    }
    out.writeBytes(text.substring(from).getBytes(UTF_8));
    return out.toByteArray();
  }

  public static String decode(byte[] bytes) {
    String plain = new String(bytes, UTF_8);
    if (plain.indexOf('\uFFFD') < 0) {
      return plain;
    }
    StringBuilder text = new StringBuilder();
    int from = 0;
    for (int i = 0; i + 2 < bytes.length; i++) {
      if (bytes[i] == (byte) 0xED
          && (bytes[i + 1] & 0xE0) == 0xA0
          && (bytes[i + 2] & 0xC0) == 0x80) {
        text.append(new String(bytes, from, i - from, UTF_8));
        text.append((char) (0xD000 | ((bytes[i + 1] & 0x3F) << 6) | (bytes[i + 2] & 0x3F)));
        from = i + 3;
      }
    }
    return text.append(new String(bytes, from, bytes.length - from, UTF_8)).toString();
  }
}

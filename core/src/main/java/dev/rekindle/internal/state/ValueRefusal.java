package dev.rekindle.internal.state;

import java.lang.reflect.Field;

/** Why a value cannot be stored or read. The message names classes and fields, never data. */
public final class ValueRefusal extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final boolean located;

  public ValueRefusal(String reason) {
    this(reason, false);
  }

  private ValueRefusal(String reason, boolean located) {
    super(reason, null, false, false);
    this.located = located;
  }

  /** Returns the refusal among an error's causes, or else one that names the root cause's class. */
  public static ValueRefusal from(Throwable error) {
    Throwable cause = error;
    for (int i = 0; i < 32 && !(cause instanceof ValueRefusal) && cause.getCause() != null; i++) {
      cause = cause.getCause();
    }
    return cause instanceof ValueRefusal refusal
        ? refusal
        : new ValueRefusal(cause.getClass().getName());
  }

  public static ValueRefusal tooDeep() {
    return new ValueRefusal("objects are nested more than " + Form.MAX_DEPTH + " deep");
  }

  /** Returns this refusal with the field that leads to it, unless it names a nearer one. */
  ValueRefusal in(Field field) {
    String place = field.getDeclaringClass().getName() + "." + field.getName();
    return located ? this : new ValueRefusal("in the field " + place + ", " + getMessage(), true);
  }
}

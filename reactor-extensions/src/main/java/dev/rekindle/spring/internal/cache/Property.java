package dev.rekindle.spring.internal.cache;

import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;

/** A property with its full name, so that whatever refuses the value can say where it came from. */
public record Property<T>(String name, @Nullable T value) {

  /** Passes the value, if there is one, to a builder's method. */
  public void ifSet(Consumer<T> setter) {
    if (value != null) {
      try {
        setter.accept(value);
      } catch (IllegalArgumentException | ArithmeticException e) {
        throw invalid(String.valueOf(e.getMessage()));
      }
    }
  }

  void ifOn(Consumer<T> setter) {
    if (isOn()) {
      ifSet(setter);
    }
  }

  /** Zero and false turn a feature off, which lets one cache opt out of a default. */
  boolean isOn() {
    return value != null
        && !value.equals(false)
        && !value.equals(Duration.ZERO)
        && !(value instanceof Number number && number.doubleValue() == 0);
  }

  public T orElse(T fallback) {
    return value == null ? fallback : value;
  }

  /** Returns this property if it is set, or else the other. */
  public Property<T> or(Property<T> other) {
    return value == null && other.value != null ? other : this;
  }

  /** Fails if the feature is on although the rule does not hold. */
  void require(boolean rule, String reason) {
    if (isOn() && !rule) {
      throw invalid(reason);
    }
  }

  public RuntimeException invalid(String reason) {
    return new InvalidConfigurationPropertyValueException(name, value, reason);
  }
}

package dev.rekindle.internal.codec;

import dev.rekindle.Codec;
import dev.rekindle.internal.state.ClassPolicy;
import dev.rekindle.internal.state.Declaration;
import java.lang.reflect.Type;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * What the default codec needs to know of the cache that uses it.
 *
 * @param packages the application's packages, whose classes stored data may name
 * @param loader the application's class loader
 * @param defaults what takes the place of {@link Codec#of}
 * @param data whether values cannot be loaded again, so that their format must last
 */
public record CodecContext(
    List<String> packages, ClassLoader loader, Function<Type, Codec<?>> defaults, boolean data) {

  private static final String FRAMEWORKS =
      "(java|jdk|kotlin|reactor|org\\.springframework|dev\\.rekindle\\.spring)\\..+";

  /** Returns the context of the application that is calling Rekindle's API. */
  public static CodecContext ofCaller() {
    List<String> home =
        StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE)
            .walk(frames ->
                frames
                    .map(frame -> frame.getDeclaringClass().getPackageName())
                    .dropWhile(name -> name.matches("dev\\.rekindle(\\.internal\\..+)?"))
                    .limit(1)
                    .filter(name -> !name.matches(FRAMEWORKS))
                    .toList());
    ClassLoader loader =
        Objects.requireNonNullElse(
            Thread.currentThread().getContextClassLoader(), CodecContext.class.getClassLoader());
    return new CodecContext(home, loader, Codec::of, false);
  }

  public CodecContext allowing(List<String> more) {
    return new CodecContext(
        Stream.concat(packages.stream(), more.stream()).toList(), loader, defaults, data);
  }

  public CodecContext withDefaults(Function<Type, Codec<?>> codecs) {
    return new CodecContext(packages, loader, codecs, data);
  }

  ClassPolicy policyFor(Declaration declaration) {
    return new ClassPolicy(declaration, packages, loader, data);
  }

  public CodecContext forData(boolean holdsData) {
    return new CodecContext(packages, loader, defaults, holdsData);
  }
}

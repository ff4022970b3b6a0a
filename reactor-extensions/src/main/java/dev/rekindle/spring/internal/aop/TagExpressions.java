package dev.rekindle.spring.internal.aop;

import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;
import org.springframework.util.CollectionUtils;

/** The {@code tags} of an annotation. */
final class TagExpressions {
  private final List<CacheExpression> expressions;

  TagExpressions(String[] texts, boolean hasResult, ExpressionFactory factory) {
    this.expressions = Stream.of(texts).map(text -> factory.identity(text, hasResult)).toList();
  }

  static TagExpressions atLeastOne(String[] texts, boolean hasResult, ExpressionFactory factory) {
    Assert.state(texts.length > 0, "@CacheEvictTagged needs at least one tag");
    return new TagExpressions(texts, hasResult, factory);
  }

  boolean isEmpty() {
    return expressions.isEmpty();
  }

  boolean mentionResult() {
    return expressions.stream().anyMatch(CacheExpression::mentionsResult);
  }

  List<String> evaluate(BoundOperation call, @Nullable Object result) {
    Set<String> tags = new LinkedHashSet<>();
    expressions.forEach(expression -> add(expression.valueIfDefined(call, result), tags));
    return List.copyOf(tags);
  }

  private static void add(@Nullable Object value, Set<String> tags) {
    switch (value) {
      case null -> {}
      case Enum<?> constant -> tags.add(constant.name());
      case CharSequence _, Character _, Number _, Boolean _, UUID _ -> tags.add(value.toString());
      case Collection<?> all -> all.forEach(each -> add(each, tags));
      case Object array when array.getClass().isArray() ->
          add(CollectionUtils.arrayToList(array), tags);
      default ->
          throw new IllegalArgumentException(
              "a tag must be a string, number, boolean, enum constant or UUID, but was a "
                  + value.getClass().getName());
    }
  }
}

package dev.rekindle.spring.internal.aop;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.core.KotlinDetector;
import org.springframework.util.StringUtils;

/**
 * Parses one method's expressions, and finds the variables in them that have no value. Spring reads
 * those as null, so that {@code 'user:' + #id} is the same key for every user.
 */
final class ExpressionFactory {
  final Method method;
  private final SpringCaching spring;
  private final Map<String, Integer> parameters = new HashMap<>();
  private final boolean lacksNames;
  private final List<String> mistakes = new ArrayList<>();

  ExpressionFactory(Method method, SpringCaching spring) {
    this.method = method;
    this.spring = spring;
    @Nullable String[] names = CacheExpression.NAMES.getParameterNames(method);
    int count = method.getParameterCount() - (KotlinDetector.isSuspendingFunction(method) ? 1 : 0);
    this.lacksNames = names == null && count > 0;
    for (int i = 0; i < count; i++) {
      parameters.put("a" + i, i);
      parameters.put("p" + i, i);
      if (names != null && i < names.length && names[i] != null) {
        parameters.put(names[i], i);
      }
    }
  }

  /** Parses an expression that identifies something, such as a key or a tag. */
  CacheExpression identity(String text, boolean hasResult) {
    return parse(text, hasResult, true);
  }

  @Nullable CacheExpression key(String text, boolean hasResult) {
    return StringUtils.hasText(text) ? identity(text, hasResult) : null;
  }

  /** As in Spring, a condition may name a variable that no parameter has. */
  @Nullable CacheExpression condition(@Nullable String text) {
    return StringUtils.hasText(text) ? parse(text, true, lacksNames) : null;
  }

  String resolvePlaceholders(String text) {
    return spring.resolvePlaceholders(text);
  }

  private CacheExpression parse(String text, boolean hasResult, boolean strict) {
    CacheExpression expression = new CacheExpression(text, method, parameters, spring.expressions);
    for (String name : expression.variables()) {
      if (strict && !parameters.containsKey(name) && !(hasResult && name.equals("result"))) {
        mistakes.add("#" + name + " in \"" + expression.text() + "\" would always be null");
      }
    }
    return expression;
  }

  void requireKnownVariables() {
    if (!mistakes.isEmpty()) {
      throw new IllegalStateException(
          mistakes.getFirst()
              + (lacksNames
                  ? ", as the class has no parameter names: compile it with -parameters (Kotlin:"
                      + " -java-parameters), or write #p0 for the first parameter"
                  : ", as no parameter has that name"));
    }
  }
}

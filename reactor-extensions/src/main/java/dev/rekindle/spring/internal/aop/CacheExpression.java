package dev.rekindle.spring.internal.aop;

import java.lang.reflect.Method;
import org.jspecify.annotations.Nullable;
import org.springframework.context.expression.MethodBasedEvaluationContext;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.core.ParameterNameDiscoverer;
import org.springframework.expression.EvaluationContext;
import org.springframework.expression.Expression;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.expression.spel.support.StandardEvaluationContext;
import org.springframework.util.StringUtils;

/** A {@code key}, {@code condition} or {@code unless}, parsed once, with Spring's variables. */
final class CacheExpression {
  /** The method has not returned, and {@code #result} is not defined. */
  static final Object NO_RESULT = new Object();

  /** The method has not returned, and asking for {@code #result} throws {@link NeedsResult}. */
  static final Object UNKNOWN_RESULT = new Object();

  private static final SpelExpressionParser PARSER = new SpelExpressionParser();
  private static final ParameterNameDiscoverer NAMES = new DefaultParameterNameDiscoverer();

  static final class NeedsResult extends RuntimeException {
    private static final long serialVersionUID = 1L;

    NeedsResult() {
      super(null, null, false, false);
    }
  }

  private final Expression expression;
  private final Method method;
  private final StandardEvaluationContext shared;

  /** The argument that the whole expression stands for, as most keys do; otherwise -1. */
  private final int argument;

  private CacheExpression(String text, Method method, StandardEvaluationContext shared) {
    this.expression = PARSER.parseExpression(text);
    this.method = method;
    this.shared = shared;
    this.argument = method.isVarArgs() ? -1 : argumentNamed(text.strip(), method);
  }

  static @Nullable CacheExpression parse(
      @Nullable String text, Method method, StandardEvaluationContext shared) {
    return StringUtils.hasText(text) ? new CacheExpression(text, method, shared) : null;
  }

  private static int argumentNamed(String text, Method method) {
    if (text.matches("#(result|root|this)")) {
      return -1;
    }
    @Nullable String[] names = NAMES.getParameterNames(method);
    for (int i = method.getParameterCount() - 1; i >= 0; i--) {
      if (text.matches("#[ap]" + i) || (names != null && text.equals("#" + names[i]))) {
        return i;
      }
    }
    return -1;
  }

  boolean mentionsResult() {
    return expression.getExpressionString().contains("result");
  }

  @Nullable Object value(Step step, @Nullable Object result) {
    return argument >= 0 ? step.getArgs()[argument] : expression.getValue(context(step, result));
  }

  boolean holds(Step step, @Nullable Object result) {
    return Boolean.TRUE.equals(expression.getValue(context(step, result), Boolean.class));
  }

  private EvaluationContext context(Step step, @Nullable Object result) {
    StandardEvaluationContext context =
        new MethodBasedEvaluationContext(step, method, step.getArgs(), NAMES) {
          @Override
          public @Nullable Object lookupVariable(String name) {
            if (result == NO_RESULT || !name.equals("result")) {
              return super.lookupVariable(name);
            }
            if (result == UNKNOWN_RESULT) {
              throw new NeedsResult();
            }
            return result;
          }
        };
    shared.applyDelegatesTo(context);
    return context;
  }
}

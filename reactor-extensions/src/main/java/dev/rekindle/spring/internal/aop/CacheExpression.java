package dev.rekindle.spring.internal.aop;

import java.lang.reflect.Method;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.context.expression.MethodBasedEvaluationContext;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.core.ParameterNameDiscoverer;
import org.springframework.expression.EvaluationContext;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.Assign;
import org.springframework.expression.spel.ast.VariableReference;
import org.springframework.expression.spel.standard.SpelExpression;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.expression.spel.support.StandardEvaluationContext;

/** An expression in a cache annotation, parsed once, with Spring's variables. */
final class CacheExpression {
  /** The method has not returned, and {@code #result} is not defined. */
  static final Object NO_RESULT = new Object();

  /** The method has not returned, and asking for {@code #result} throws {@link NeedsResult}. */
  static final Object UNKNOWN_RESULT = new Object();

  private static final SpelExpressionParser PARSER = new SpelExpressionParser();
  static final ParameterNameDiscoverer NAMES = new DefaultParameterNameDiscoverer();

  static final class NeedsResult extends RuntimeException {
    private static final long serialVersionUID = 1L;

    NeedsResult() {
      super(null, null, false, false);
    }
  }

  private final SpelExpression expression;
  private final Method method;
  private final StandardEvaluationContext shared;

  /** The argument that the whole expression stands for, as most keys do; otherwise -1. */
  private final int argument;

  private final Set<String> variables = new LinkedHashSet<>();

  /** Takes the position of each parameter by every name that it has. */
  CacheExpression(
      String text,
      Method method,
      Map<String, Integer> parameters,
      StandardEvaluationContext shared) {
    this.expression = PARSER.parseRaw(text);
    this.method = method;
    this.shared = shared;
    collect(expression.getAST(), new HashSet<>(Set.of("root", "this")));
    boolean isArgument =
        expression.getAST() instanceof VariableReference
            && !variables.isEmpty()
            && !mentionsResult()
            && !method.isVarArgs();
    this.argument = isArgument ? parameters.getOrDefault(variables.iterator().next(), -1) : -1;
  }

  private void collect(SpelNode node, Set<String> defined) {
    if (node instanceof Assign && node.getChild(0) instanceof VariableReference assigned) {
      defined.add(assigned.toStringAST().substring(1));
    } else if (node instanceof VariableReference) {
      variables.add(node.toStringAST().substring(1));
      variables.removeAll(defined);
    }
    for (int i = 0; i < node.getChildCount(); i++) {
      collect(node.getChild(i), defined);
    }
  }

  /** Returns the variables that it expects to be given. */
  Set<String> variables() {
    return variables;
  }

  String text() {
    return expression.getExpressionString();
  }

  boolean mentionsResult() {
    return variables.contains("result");
  }

  @Nullable Object value(BoundOperation call, @Nullable Object result) {
    return argument >= 0 ? call.getArgs()[argument] : expression.getValue(context(call, result));
  }

  /** As {@link #value}, but null if it asks about a result that is empty. */
  @Nullable Object valueIfDefined(BoundOperation call, @Nullable Object result) {
    return result == null && mentionsResult() ? null : value(call, result);
  }

  boolean holds(BoundOperation call, @Nullable Object result) {
    return Boolean.TRUE.equals(expression.getValue(context(call, result), Boolean.class));
  }

  private EvaluationContext context(BoundOperation call, @Nullable Object result) {
    StandardEvaluationContext context =
        new MethodBasedEvaluationContext(call, method, call.getArgs(), NAMES) {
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

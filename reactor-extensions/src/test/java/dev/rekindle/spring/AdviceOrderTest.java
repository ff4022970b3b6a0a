package dev.rekindle.spring;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.aopalliance.intercept.MethodInterceptor;
import org.aspectj.lang.annotation.Aspect;
import org.aspectj.lang.annotation.Before;
import org.junit.jupiter.api.Test;
import org.springframework.aop.Advisor;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.aop.support.annotation.AnnotationMatchingPointcut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.EnableAspectJAutoProxy;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** A hit skips only the advice that it would skip in Spring, and the method's transaction. */
class AdviceOrderTest {

  static class Trace {
    final List<String> steps = new CopyOnWriteArrayList<>();

    void add(String step) {
      boolean active = TransactionSynchronizationManager.isActualTransactionActive();
      steps.add(step + (active ? " in transaction" : ""));
    }

    Advisor advisor(String name) {
      MethodInterceptor advice =
          call -> {
            add(name);
            return call.proceed();
          };
      return new DefaultPointcutAdvisor(
          AnnotationMatchingPointcut.forMethodAnnotation(Cacheable.class), advice);
    }
  }

  public static class Vault {
    private final Trace trace;

    Vault(Trace trace) {
      this.trace = trace;
    }

    @Transactional
    @Cacheable("secrets")
    public String secret() {
      trace.add("method");
      return "secret";
    }
  }

  @Aspect
  @Order(Ordered.LOWEST_PRECEDENCE - 1)
  public static class Authorisation {
    private final Trace trace;

    Authorisation(Trace trace) {
      this.trace = trace;
    }

    @Before("execution(* secret())")
    public void check() {
      trace.add("aspect");
    }
  }

  @Configuration(proxyBeanMethods = false)
  @EnableAspectJAutoProxy(proxyTargetClass = true)
  @EnableTransactionManagement
  static class Transactions {
    @Bean
    PlatformTransactionManager transactionManager() {
      return new JdbcTransactionManager(new DriverManagerDataSource("jdbc:h2:mem:"));
    }
  }

  @Configuration(proxyBeanMethods = false)
  static class Earlier {
    @Bean
    static Advisor earlierAdvisor(Trace trace) {
      return trace.advisor("earlier");
    }
  }

  @Configuration(proxyBeanMethods = false)
  static class Later {
    @Bean
    static Advisor laterAdvisor(Trace trace) {
      return trace.advisor("later");
    }
  }

  private static void assertOrder(Class<?> first, Class<?> second, Class<?> third) {
    Class<?>[] beans = {
      Trace.class, Vault.class, Authorisation.class, first, second, third, Later.class
    };
    try (var app = Apps.start(Apps.newPrefix(), beans)) {
      List<String> steps = app.getBean(Trace.class).steps;
      app.getBean(Vault.class).secret();
      assertThat(steps)
          .containsExactly("aspect", "earlier", "later in transaction", "method in transaction");
      steps.clear();

      assertThat(app.getBean(Vault.class).secret()).isEqualTo("secret");
      assertThat(steps).containsExactly("aspect", "earlier");
    }
  }

  @Test
  void springsOrderIsKeptWhereCachingComesFirst() {
    assertOrder(Earlier.class, Apps.Caching.class, Transactions.class);
  }

  @Test
  void onlyTheTransactionMovesWhereItCameFirst() {
    assertOrder(Earlier.class, Transactions.class, Apps.Caching.class);
    assertOrder(Transactions.class, Earlier.class, Apps.Caching.class);
  }
}

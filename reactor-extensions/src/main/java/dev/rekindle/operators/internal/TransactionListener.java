package dev.rekindle.operators.internal;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.reactive.GenericReactiveTransaction;

/** Listens to each transaction manager bean, for what a synchronization is not told. */
public final class TransactionListener implements TransactionExecutionListener, BeanPostProcessor {
  /** Weak, as a reactive transaction can be cancelled while it begins. */
  private final Map<TransactionExecution, Long> beginning =
      Collections.synchronizedMap(new WeakHashMap<>());

  @Override
  public Object postProcessBeforeInitialization(Object bean, String beanName) {
    if (bean instanceof ConfigurableTransactionManager manager) {
      // The manager's own collection may not be changeable.
      List<TransactionExecutionListener> listeners =
          new ArrayList<>(manager.getTransactionExecutionListeners());
      listeners.add(this);
      manager.setTransactionExecutionListeners(listeners);
    }
    return bean;
  }

  /** Some databases take their snapshot while the transaction begins. */
  @Override
  public void beforeBegin(TransactionExecution execution) {
    if (execution.isNewTransaction()
        && (execution.isReadOnly() || execution instanceof GenericReactiveTransaction)) {
      beginning.put(execution, System.nanoTime());
    }
  }

  @Override
  public void afterBegin(TransactionExecution execution, @Nullable Throwable failure) {
    Long nanos = beginning.remove(execution);
    if (nanos == null || failure != null) {
      return;
    }
    if (execution instanceof GenericReactiveTransaction transaction) {
      R2dbcTransaction.began(transaction, nanos);
    } else {
      ThreadTransactions.beganReadOnly(nanos);
    }
  }

  @Override
  public void beforeRollback(TransactionExecution execution) {
    if (execution instanceof GenericReactiveTransaction transaction && transaction.isNested()) {
      R2dbcTransaction.rollingBack(transaction);
    }
  }
}

package dev.rekindle.operators.internal;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.transaction.reactive.GenericReactiveTransaction;
import org.springframework.transaction.reactive.TransactionContext;

/**
 * What is known of one R2DBC transaction. Spring reports its beginning and its rollbacks without
 * its context, and its savepoints not at all. Its connection holder is the link between the two,
 * and numbers the savepoints. There are no accessors for that, so fields are read.
 */
final class R2dbcTransaction {
  private static final String HOLDER = "org.springframework.r2dbc.connection.ConnectionHolder";
  private static final String MANAGER =
      "org.springframework.r2dbc.connection.R2dbcTransactionManager";
  private static final Map<Object, R2dbcTransaction> BY_HOLDER =
      Collections.synchronizedMap(new WeakHashMap<>());

  private final long beganNanos;
  private @Nullable PendingUpdates pending;

  /** How many updates there were at savepoint 1, 2 and so on. */
  private final List<Integer> sizes = new ArrayList<>();

  private R2dbcTransaction(long beganNanos) {
    this.beganNanos = beganNanos;
  }

  static void began(GenericReactiveTransaction status, long nanos) {
    holder(status).ifPresent(holder -> BY_HOLDER.put(holder, new R2dbcTransaction(nanos)));
  }

  /** Links the context's transactions to its updates. It must precede each update. */
  static void link(TransactionContext context, PendingUpdates pending) {
    for (Object resource : context.getResources().values()) {
      R2dbcTransaction known =
          resource.getClass().getName().equals(HOLDER) ? BY_HOLDER.get(resource) : null;
      if (known != null) {
        known.link(pending, (Integer) field(resource, "savepointCounter").orElseThrow());
        if (context.isCurrentTransactionReadOnly()) {
          pending.readsOnlySince(known.beganNanos, context.getCurrentTransactionIsolationLevel());
        }
      }
    }
  }

  private synchronized void link(PendingUpdates updates, int savepoints) {
    pending = updates;
    while (sizes.size() < savepoints) {
      sizes.add(updates.size());
    }
  }

  static void rollingBack(GenericReactiveTransaction nested) {
    holder(nested)
        .map(BY_HOLDER::get)
        .ifPresent(known -> {
          String name = (String) field(nested.getTransaction(), "savepointName").orElseThrow();
          known.rollBackTo(Integer.parseInt(name.substring(name.lastIndexOf('_') + 1)));
        });
  }

  private synchronized void rollBackTo(int savepoint) {
    if (pending != null && savepoint <= sizes.size()) {
      pending.rolledBackTo(sizes.get(savepoint - 1));
    }
  }

  private static Optional<Object> holder(GenericReactiveTransaction status) {
    Object transaction = status.getTransaction();
    return transaction.getClass().getNestHost().getName().equals(MANAGER)
        ? field(transaction, "connectionHolder")
        : Optional.empty();
  }

  private static Optional<Object> field(Object owner, String name) {
    return Optional.ofNullable(new DirectFieldAccessor(owner).getPropertyValue(name));
  }
}

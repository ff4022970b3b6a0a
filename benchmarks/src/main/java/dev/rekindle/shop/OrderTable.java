package dev.rekindle.shop;

import java.util.UUID;
import org.springframework.stereotype.Repository;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The orders in the database. Only an unpaid order changes, so each change is safe to repeat. */
@Repository
class OrderTable {
  record Totals(
      long unpaid, long paid, long cancelled, long medianLateMillis, long maxLateMillis) {}

  private final Sql sql;

  OrderTable(Sql sql) {
    this.sql = sql;
  }

  Mono<Long> nextId() {
    return sql.number("SELECT NEXT VALUE FOR order_ids");
  }

  Mono<Void> insert(Order order, UUID customer) {
    return sql.update(
            "INSERT INTO orders (id, product, cents, pay_by, customer) VALUES ($1, $2, $3, $4, $5)",
            order.id(),
            order.product(),
            order.cents(),
            order.payBy(),
            customer)
        .then();
  }

  Mono<Boolean> markPaid(long id) {
    return sql.update("UPDATE orders SET status = 'PAID' WHERE id = $1 AND status = 'UNPAID'", id);
  }

  Mono<Boolean> markCancelled(long id, long lateMillis) {
    return sql.update(
        "UPDATE orders SET status = 'CANCELLED', late_millis = $2"
            + " WHERE id = $1 AND status = 'UNPAID'",
        id,
        lateMillis);
  }

  Mono<Order> find(long id) {
    return sql.query(Order.class, "SELECT * FROM orders WHERE id = $1", id).next();
  }

  Flux<Order> latest(int count) {
    return sql.query(Order.class, "SELECT * FROM orders ORDER BY id DESC LIMIT $1", count);
  }

  Flux<Order> latestOf(UUID customer, int count) {
    return sql.query(
        Order.class,
        "SELECT * FROM orders WHERE customer = $1 ORDER BY id DESC LIMIT $2",
        customer,
        count);
  }

  Mono<Totals> totals() {
    return sql.query(
            Totals.class,
            """
            SELECT COUNT(*) FILTER (WHERE status = 'UNPAID') AS unpaid,
                   COUNT(*) FILTER (WHERE status = 'PAID') AS paid,
                   COUNT(*) FILTER (WHERE status = 'CANCELLED') AS cancelled,
                   CAST(COALESCE(MEDIAN(late_millis), 0) AS BIGINT) AS median_late_millis,
                   COALESCE(MAX(late_millis), 0) AS max_late_millis
            FROM orders
            """)
        .single();
  }
}

package dev.rekindle.shop;

import org.springframework.stereotype.Repository;
import reactor.core.publisher.Mono;

/** The products in the database, which counts the queries for each of them itself. */
@Repository
class ProductTable {
  private final Sql sql;
  private final ShopProperties properties;

  ProductTable(Sql sql, ShopProperties properties) {
    this.sql = sql;
    this.properties = properties;
  }

  Mono<Product> find(long id) {
    return sql.update("UPDATE products SET queries = queries + 1 WHERE id = $1", id)
        .then(sql.query(Product.class, "SELECT * FROM products WHERE id = $1", id).next())
        .delayElement(properties.queryLatency());
  }

  /** Emits whether there is such a product. */
  Mono<Boolean> reprice(long id, int cents) {
    return sql.update("UPDATE products SET cents = $2 WHERE id = $1", id, cents);
  }

  Mono<Long> queries() {
    return sql.number("SELECT CAST(SUM(queries) AS BIGINT) FROM products");
  }

  Mono<Long> queries(long id) {
    return sql.number("SELECT queries FROM products WHERE id = $1", id);
  }
}

package dev.rekindle.shop;

import static java.util.Objects.requireNonNull;

import java.util.List;
import org.springframework.r2dbc.core.DatabaseClient;
import org.springframework.stereotype.Component;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/**
 * Runs statements over R2DBC. Embedded H2 does its work on the subscriber's thread, unlike a driver
 * for a remote database, so statements are moved off the event loops.
 */
@Component
class Sql {
  private final DatabaseClient client;

  Sql(DatabaseClient client) {
    this.client = client;
  }

  <T> Flux<T> query(Class<T> type, String sql, Object... values) {
    return bind(sql, values).mapProperties(type).all().subscribeOn(Schedulers.boundedElastic());
  }

  Mono<Long> number(String sql, Object... values) {
    return bind(sql, values)
        .map(row -> requireNonNull(row.get(0, Long.class)))
        .one()
        .subscribeOn(Schedulers.boundedElastic());
  }

  /** Emits whether a row changed. */
  Mono<Boolean> update(String sql, Object... values) {
    return bind(sql, values)
        .fetch()
        .rowsUpdated()
        .map(rows -> rows > 0)
        .subscribeOn(Schedulers.boundedElastic());
  }

  private DatabaseClient.GenericExecuteSpec bind(String sql, Object... values) {
    return client.sql(sql).bindValues(List.of(values));
  }
}

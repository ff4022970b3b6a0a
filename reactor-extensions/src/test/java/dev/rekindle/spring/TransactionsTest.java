package dev.rekindle.spring;

import static dev.rekindle.operators.CacheOperators.cached;
import static dev.rekindle.operators.CacheOperators.enrich;
import static dev.rekindle.operators.CacheOperators.invalidating;
import static dev.rekindle.operators.CacheOperators.writeThrough;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.rekindle.ExpiringCache;
import dev.rekindle.ReactiveCache;
import io.r2dbc.spi.ConnectionFactories;
import io.r2dbc.spi.ConnectionFactory;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.cache.annotation.CacheConfig;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Primary;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.r2dbc.connection.R2dbcTransactionManager;
import org.springframework.r2dbc.core.DatabaseClient;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.ReactiveTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Isolation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.reactive.TransactionalOperator;
import org.springframework.transaction.support.DefaultTransactionDefinition;
import org.springframework.transaction.support.TransactionTemplate;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;
import reactor.test.StepVerifier;

/** Every way to read and write a cache, inside transactions on H2. */
class TransactionsTest {
  private static final ConnectionFactory H2 =
      ConnectionFactories.get("r2dbc:h2:mem://sa@/names?options=DB_CLOSE_DELAY=-1");
  private static final DatabaseClient DATABASE = DatabaseClient.create(H2);
  private static final DriverManagerDataSource JDBC_SOURCE =
      new DriverManagerDataSource("jdbc:h2:mem:names;DB_CLOSE_DELAY=-1", "sa", "");
  private static final JdbcTemplate JDBC = new JdbcTemplate(JDBC_SOURCE);
  private static final ConfigurableApplicationContext APP =
      Apps.start(Apps.newPrefix(), Beans.class, Names.class);
  private static final AtomicLong IDS = new AtomicLong();

  private final Names names = APP.getBean(Names.class);
  private final TransactionalOperator transaction =
      TransactionalOperator.create(APP.getBean(ReactiveTransactionManager.class));
  private final long id = IDS.incrementAndGet();

  @SuppressWarnings("unchecked")
  private final ReactiveCache<Long, String> cache = APP.getBean(ReactiveCache.class);

  @BeforeEach
  void insertRow() {
    JDBC.execute("create table if not exists names (id bigint primary key, name varchar)");
    JDBC.update("insert into names values (?, 'old')", id);
  }

  @AfterAll
  static void stop() {
    APP.close();
  }

  @Configuration(proxyBeanMethods = false)
  @EnableTransactionManagement(proxyTargetClass = true)
  static class Beans {
    @Bean
    PlatformTransactionManager jdbcTransactionManager() {
      return new DataSourceTransactionManager(JDBC_SOURCE);
    }

    @Bean
    @Primary
    ReactiveTransactionManager transactionManager() {
      return new R2dbcTransactionManager(H2);
    }

    @Bean
    ReactiveCache<Long, String> nameCache(RekindleCaches caches) {
      // The H2 driver is embedded, and works on the thread that subscribes.
      return caches
          .cache("names", Long.class, String.class)
          .ttl(Duration.ofHours(1))
          .tags((id, _) -> List.of("name:" + id))
          .emitOn(Schedulers.boundedElastic())
          .build();
    }
  }

  static Mono<String> select(long id) {
    return DATABASE.sql("select name from names where id = " + id).mapValue(String.class).one();
  }

  static Mono<String> update(long id) {
    return DATABASE.sql("update names set name = 'new' where id = " + id).then().thenReturn("new");
  }

  @CacheConfig(cacheNames = "names")
  public static class Names {
    @Cacheable
    public Mono<String> find(long id) {
      return select(id);
    }

    @Cacheable
    @Transactional(readOnly = true)
    public Mono<String> findInOwnTransaction(long id) {
      return select(id);
    }

    @CachePut
    public Mono<String> save(long id) {
      return update(id);
    }

    @CacheEvict
    @Transactional
    public Mono<String> rename(long id) {
      return update(id);
    }

    @CacheEvict(allEntries = true)
    public Flux<String> renameAll(long id) {
      return update(id).flux();
    }

    @CacheEvict(beforeInvocation = true)
    public Mono<String> evictFirst(long id) {
      return update(id);
    }

    @Cacheable
    public String findNow(long id) {
      return JDBC.queryForObject("select name from names where id = ?", String.class, id);
    }

    @CachePut(key = "#id")
    public String saveNow(long id, String name) {
      JDBC.update("update names set name = ? where id = ?", name, id);
      return name;
    }

    @CacheEvict
    public void renameNow(long id) {
      JDBC.update("update names set name = 'new' where id = ?", id);
    }
  }

  enum Write {
    CACHE_PUT,
    WRITE_THROUGH,
    CACHE_EVICT,
    ALL_ENTRIES,
    INVALIDATING
  }

  private Mono<String> write(Write how) {
    return switch (how) {
      case CACHE_PUT -> names.save(id);
      case WRITE_THROUGH -> update(id).transform(writeThrough(cache, id));
      case CACHE_EVICT -> names.rename(id);
      case ALL_ENTRIES -> names.renameAll(id).last();
      case INVALIDATING -> update(id).transform(invalidating(cache, id));
    };
  }

  @Test
  void ofTwoWriteThroughsInOneTransactionTheLaterIsStored() {
    ReactiveCache<Long, String> expiring =
        APP.getBean(RekindleCaches.class)
            .cache("deadlines", Long.class, String.class)
            .ttl(Duration.ofHours(1))
            .reliableExpiry()
            .build();

    for (ReactiveCache<Long, String> target : List.of(cache, expiring)) {
      Mono<String> first = Mono.just("first").transform(writeThrough(target, id));
      new Open(first.then(update(id).transform(writeThrough(target, id)))).commit();

      assertThat(target.get(id).block()).isEqualTo("new");
    }
  }

  enum Read {
    CACHEABLE,
    CACHED,
    ENRICH,
    DIRECT,
    DIRECT_BULK
  }

  private Mono<String> read(Read how) {
    Mono<Map<Long, String>> bulk = select(id).map(name -> Map.of(id, name));
    return switch (how) {
      case CACHEABLE -> names.find(id);
      case CACHED -> select(id).transform(cached(cache, id));
      case ENRICH ->
          Flux.just(id)
              .transform(enrich(cache, key -> key, keys -> bulk, (key, name) -> name.orElseThrow()))
              .last();
      case DIRECT -> cache.get(id, TransactionsTest::select);
      case DIRECT_BULK -> cache.getAll(List.of(id), keys -> bulk).map(all -> all.get(id));
    };
  }

  /** A transaction that has done its work and stays open. */
  private final class Open {
    private final Sinks.One<String> worked = Sinks.one();
    private final Sinks.Empty<Void> end = Sinks.empty();
    private final CompletableFuture<Void> ended;
    final String result;

    Open(Mono<String> work) {
      ended =
          transaction
              .transactional(work.doOnNext(worked::tryEmitValue).then(end.asMono()))
              .doOnError(worked::tryEmitError)
              .toFuture();
      result = worked.asMono().block();
    }

    void commit() {
      end.tryEmitEmpty().orThrow();
      ended.join();
    }

    void rollBack() {
      end.tryEmitError(new IllegalStateException()).orThrow();
      StepVerifier.create(Mono.fromFuture(ended)).verifyError(IllegalStateException.class);
    }
  }

  @ParameterizedTest
  @EnumSource
  void aWriteReachesTheCacheOnlyAfterTheCommit(Write how) {
    Open open = new Open(write(how));
    assertThat(names.find(id).block()).isEqualTo("old");
    assertThat(cache.get(id).block()).isEqualTo("old");

    open.commit();

    boolean puts = how == Write.CACHE_PUT || how == Write.WRITE_THROUGH;
    assertThat(cache.get(id).block()).isEqualTo(puts ? "new" : null);
  }

  @ParameterizedTest
  @EnumSource
  void aRollbackLeavesTheCacheAlone(Write how) {
    cache.put(id, "old").block();

    new Open(write(how)).rollBack();

    assertThat(cache.get(id).block()).isEqualTo("old");
    assertThat(select(id).block()).isEqualTo("old");
  }

  @ParameterizedTest
  @EnumSource
  void aLoadInATransactionIsNotPublished(Read how) {
    Open open = new Open(update(id).then(read(how)));

    assertThat(open.result).isEqualTo("new");
    assertThat(read(how).block()).isEqualTo("old");
    open.rollBack();
  }

  @ParameterizedTest
  @EnumSource
  void aTransactionIsServedHits(Read how) {
    cache.put(id, "cached").block();

    assertThat(transaction.transactional(read(how)).block()).isEqualTo("cached");
  }

  @ParameterizedTest
  @EnumSource(names = {"CACHEABLE", "CACHED", "ENRICH"})
  void aTransactionReadsItsOwnWrite(Read how) {
    cache.put(id, "old").block();

    assertThat(transaction.transactional(names.rename(id).then(read(how))).block())
        .isEqualTo("new");
  }

  @Test
  void aMethodsOwnTransactionDoesNotKeepItsResultOutOfTheCache() {
    names.findInOwnTransaction(id).block();

    assertThat(cache.get(id).block()).isEqualTo("old");
  }

  @Test
  void anEarlyEvictionHappensAtOnceAndAgainAfterTheCommit() {
    cache.put(id, "cached").block();
    Open open = new Open(names.evictFirst(id));
    assertThat(names.find(id).block()).isEqualTo("old");

    open.commit();

    assertThat(names.find(id).block()).isEqualTo("new");
  }

  @Test
  void anInnerNewTransactionUpdatesTheCacheAtItsOwnCommit() {
    TransactionalOperator inner =
        TransactionalOperator.create(
            APP.getBean(ReactiveTransactionManager.class),
            new DefaultTransactionDefinition(TransactionDefinition.PROPAGATION_REQUIRES_NEW));

    Open outer = new Open(inner.transactional(names.save(id)));

    assertThat(cache.get(id).block()).isEqualTo("new");
    outer.rollBack();
  }

  @Test
  void aWriteCancelledInsideATransactionThatCommitsIsInvalidated() {
    cache.put(id, "old").block();
    Flux<String> endless = update(id).concatWith(Mono.never());

    transaction.transactional(endless.transform(invalidating(cache, id)).next()).block();

    await().until(() -> cache.get(id).block() == null);
  }

  @Test
  void blockingMethodsRespectAJdbcTransaction() {
    TransactionTemplate jdbc = jdbc();
    assertThat(names.findNow(id)).isEqualTo("old");

    for (boolean commits : new boolean[] {false, true}) {
      jdbc.executeWithoutResult(status -> {
        names.renameNow(id);
        assertThat(names.findNow(id)).isEqualTo("new");
        assertThat(cache.get(id).block()).isEqualTo("old");
        if (!commits) {
          status.setRollbackOnly();
        }
      });
      assertThat(cache.get(id).block()).isEqualTo(commits ? null : "old");
    }
  }

  enum Invalidation {
    KEY,
    KEYS,
    REMOVAL,
    TAG,
    CLEAR
  }

  private Mono<?> directly(Invalidation how) {
    return switch (how) {
      case KEY -> cache.invalidate(id);
      case KEYS -> cache.invalidateAll(List.of(id));
      case REMOVAL -> cache.remove(id);
      case TAG -> cache.invalidateTag("name:" + id);
      case CLEAR -> cache.clear();
    };
  }

  @ParameterizedTest
  @EnumSource
  void aDirectInvalidationHappensAtOnceAndAgainAfterTheCommit(Invalidation how) {
    cache.put(id, "cached").block();

    Open open = new Open(update(id).delayUntil(_ -> directly(how)));
    assertThat(names.find(id).block()).isEqualTo("old");
    open.commit();

    assertThat(names.find(id).block()).isEqualTo("new");
  }

  @ParameterizedTest
  @EnumSource
  void aDirectInvalidationIsRepeatedAfterAJdbcCommitToo(Invalidation how) {
    cache.put(id, "cached").block();

    jdbc()
        .executeWithoutResult(_ -> {
          JDBC.update("update names set name = 'new' where id = ?", id);
          directly(how).block();
          assertThat(CompletableFuture.supplyAsync(() -> names.findNow(id)).join())
              .isEqualTo("old");
        });

    assertThat(names.findNow(id)).isEqualTo("new");
  }

  @Test
  void aRemovalOfDataIsNotRepeated() {
    ExpiringCache<Long, String> unpaid =
        APP.getBean(RekindleCaches.class)
            .expiring("unpaid", Long.class, String.class)
            .ttl(Duration.ofHours(1))
            .build();

    Open open = new Open(unpaid.invalidate(id).thenReturn("removed"));
    unpaid.put(id, "order").block();
    open.commit();

    assertThat(unpaid.get(id).block()).isEqualTo("order");
  }

  private static TransactionTemplate jdbc() {
    return new TransactionTemplate(APP.getBean(PlatformTransactionManager.class));
  }

  @ParameterizedTest
  @EnumSource(names = {"CACHE_PUT", "WRITE_THROUGH"})
  void aPutUnderASavepointThatRollsBackIsNotStored(Write how) {
    TransactionalOperator nested =
        TransactionalOperator.create(
            APP.getBean(ReactiveTransactionManager.class),
            new DefaultTransactionDefinition(TransactionDefinition.PROPAGATION_NESTED));
    Mono<String> failure = Mono.error(new IllegalStateException());
    long[] kept = {-10 * id, -10 * id - 1, -10 * id - 2};

    names
        .save(kept[0])
        .then(nested.transactional(names.save(kept[1])))
        .then(
            nested.transactional(nested.transactional(write(how)).then(failure)).onErrorComplete())
        .then(names.save(kept[2]))
        .then(nested.transactional(failure).onErrorComplete())
        .as(transaction::transactional)
        .block();

    assertThat(names.find(id).block()).isEqualTo("old");
    for (long other : kept) {
      assertThat(cache.get(other).block()).isEqualTo("new");
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aPutUnderAJdbcSavepointThatRollsBackIsNotStored(boolean putBefore) {
    TransactionTemplate nested = jdbc();
    nested.setPropagationBehavior(TransactionDefinition.PROPAGATION_NESTED);

    jdbc()
        .executeWithoutResult(_ -> {
          if (putBefore) {
            names.saveNow(-10 * id, "before");
          }
          nested.executeWithoutResult(status -> {
            nested.executeWithoutResult(_ -> names.saveNow(id, "new"));
            status.setRollbackOnly();
          });
          nested.executeWithoutResult(_ -> names.saveNow(-10 * id - 1, "after"));
        });

    assertThat(names.findNow(id)).isEqualTo("old");
    assertThat(cache.get(-10 * id).block()).isEqualTo(putBefore ? "before" : null);
    assertThat(cache.get(-10 * id - 1).block()).isEqualTo("after");
  }

  private static TransactionTemplate readOnlyJdbc(Isolation isolation) {
    TransactionTemplate jdbc = jdbc();
    jdbc.setReadOnly(true);
    jdbc.setIsolationLevel(isolation.value());
    return jdbc;
  }

  private static TransactionalOperator readOnly() {
    DefaultTransactionDefinition definition = new DefaultTransactionDefinition();
    definition.setReadOnly(true);
    return TransactionalOperator.create(APP.getBean(ReactiveTransactionManager.class), definition);
  }

  @ParameterizedTest
  @EnumSource
  void aReadOnlyJdbcTransactionFillsTheCacheUnlessItCanSeeUncommittedRows(Isolation isolation) {
    readOnlyJdbc(isolation).executeWithoutResult(_ -> names.findNow(id));

    assertThat(cache.get(id).block())
        .isEqualTo(isolation == Isolation.READ_UNCOMMITTED ? null : "old");
  }

  @ParameterizedTest
  @EnumSource
  void aSnapshotThatPredatesAnInvalidationIsNotStored(Invalidation how) {
    readOnlyJdbc(Isolation.SERIALIZABLE)
        .executeWithoutResult(_ -> {
          JDBC.queryForList("select * from names");
          CompletableFuture.runAsync(() -> update(id).then(directly(how)).block()).join();

          assertThat(names.findNow(id)).isEqualTo("old");
        });

    assertThat(names.findNow(id)).isEqualTo("new");
  }

  @Test
  void aReadOnlyTransactionThatWritesAllTheSameFillsNothing() {
    readOnlyJdbc(Isolation.DEFAULT)
        .executeWithoutResult(status -> {
          names.renameNow(id);
          assertThat(names.findNow(id)).isEqualTo("new");
          status.setRollbackOnly();
        });

    assertThat(names.findNow(id)).isEqualTo("old");
  }

  @ParameterizedTest
  @EnumSource(names = {"CACHEABLE", "CACHED", "ENRICH"})
  void aReadOnlyReactiveTransactionFillsTheCacheUnlessTheKeyChangedSinceItBegan(Read how) {
    Mono<?> elsewhere = Mono.fromFuture(() -> cache.invalidate(id).toFuture());
    assertThat(readOnly().transactional(elsewhere.then(read(how))).block()).isEqualTo("old");
    assertThat(cache.get(id).block()).isNull();

    readOnly().transactional(read(how)).block();

    assertThat(cache.get(id).block()).isEqualTo("old");
  }
}

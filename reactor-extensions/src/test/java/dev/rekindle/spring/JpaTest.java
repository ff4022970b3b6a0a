package dev.rekindle.spring;

import static org.assertj.core.api.Assertions.assertThat;

import jakarta.persistence.ElementCollection;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.FetchType;
import jakarta.persistence.Id;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.hibernate.SessionFactory;
import org.hibernate.stat.Statistics;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.ComponentScan;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.FilterType;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.domain.Pageable;
import org.springframework.data.domain.Sort;
import org.springframework.data.jpa.repository.config.EnableJpaRepositories;
import org.springframework.data.repository.Repository;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionTemplate;

/** A Spring Data JPA repository whose methods share one cache, on Hibernate and H2. */
class JpaTest {
  private static final ConfigurableApplicationContext APP =
      Apps.start(Apps.newPrefix(), Database.class);
  private static final Authors AUTHORS = APP.getBean(Authors.class);
  private static final Statistics STATISTICS =
      APP.getBean(EntityManagerFactory.class).unwrap(SessionFactory.class).getStatistics();

  @Entity(name = "Author")
  public static class Author {
    @Id Long id;
    String name;

    @ElementCollection(fetch = FetchType.EAGER)
    Set<String> genres = new HashSet<>();

    static Author of(long id, String name) {
      Author author = new Author();
      author.id = id;
      author.name = name;
      author.genres.add("verse");
      return author;
    }
  }

  interface Authors extends Repository<Author, Long> {
    @Cacheable("authors")
    @Transactional(readOnly = true)
    Collection<Author> findAll();

    @Cacheable("authors")
    @Transactional(readOnly = true)
    Page<Author> findAll(Pageable page);

    @Cacheable("authors")
    Optional<Author> findById(Long id);

    @CacheEvict(cacheNames = "authors", allEntries = true)
    Author save(Author author);
  }

  @Configuration(proxyBeanMethods = false)
  @EnableJpaRepositories(
      considerNestedRepositories = true,
      includeFilters =
          @ComponentScan.Filter(type = FilterType.ASSIGNABLE_TYPE, classes = Authors.class))
  static class Database {
    @Bean
    LocalContainerEntityManagerFactoryBean entityManagerFactory() {
      var factory = new LocalContainerEntityManagerFactoryBean();
      factory.setDataSource(new DriverManagerDataSource("jdbc:h2:mem:authors;DB_CLOSE_DELAY=-1"));
      factory.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
      factory.setManagedTypes(PersistenceManagedTypes.of(Author.class.getName()));
      factory.setJpaPropertyMap(
          Map.of("hibernate.hbm2ddl.auto", "create", "hibernate.generate_statistics", true));
      return factory;
    }

    @Bean
    PlatformTransactionManager transactionManager(EntityManagerFactory factory) {
      return new JpaTransactionManager(factory);
    }
  }

  @BeforeAll
  static void insertRows() {
    List.of(Author.of(1, "Ada"), Author.of(2, "Bo"), Author.of(3, "Cy")).forEach(AUTHORS::save);
  }

  @AfterAll
  static void stop() {
    APP.close();
  }

  /** Makes a call twice, and returns the result of the second, which must run no query. */
  private static <T> T hit(Supplier<T> call) {
    long before = STATISTICS.getPrepareStatementCount();
    var _ = call.get();
    long afterMiss = STATISTICS.getPrepareStatementCount();
    T result = call.get();
    assertThat(STATISTICS.getPrepareStatementCount()).isEqualTo(afterMiss).isGreaterThan(before);
    return result;
  }

  @Test
  void entitiesAndPagesAreHitsWithTheirRelations() {
    Pageable second = PageRequest.of(1, 2, Sort.by("id"));

    Page<Author> page = hit(() -> AUTHORS.findAll(second));

    assertThat(page.getTotalElements()).isEqualTo(3);
    assertThat(page.getPageable()).isEqualTo(second);
    assertThat(page.getContent()).singleElement().matches(it -> it.genres.equals(Set.of("verse")));
    assertThat(hit(() -> AUTHORS.findAll())).hasSize(3);
    assertThat(hit(() -> AUTHORS.findAll(Pageable.unpaged()))).hasSize(3);
    assertThat(hit(() -> AUTHORS.findById(9L))).isEmpty();
  }

  @Test
  void aHitCanBeChangedAndSaved() {
    Author cached = hit(() -> AUTHORS.findById(1L)).orElseThrow();
    cached.genres.add("prose");

    new TransactionTemplate(APP.getBean(PlatformTransactionManager.class))
        .executeWithoutResult(_ -> AUTHORS.save(cached));

    assertThat(hit(() -> AUTHORS.findById(1L)).orElseThrow().genres).containsOnly("verse", "prose");
  }

  @Test
  void callsInsideAReadOnlyTransactionFillTheCache() {
    TransactionTemplate service =
        new TransactionTemplate(APP.getBean(PlatformTransactionManager.class));
    service.setReadOnly(true);

    Optional<Author> found = hit(() -> service.execute(_ -> AUTHORS.findById(2L)));
    Optional<Author> absent = hit(() -> service.execute(_ -> AUTHORS.findById(8L)));

    assertThat(found.orElseThrow().name).isEqualTo("Bo");
    assertThat(absent).isEmpty();
  }
}

package dev.rekindle.libraries;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import jakarta.persistence.CascadeType;
import jakarta.persistence.ElementCollection;
import jakarta.persistence.Entity;
import jakarta.persistence.FetchType;
import jakarta.persistence.Id;
import jakarta.persistence.ManyToOne;
import jakarta.persistence.OneToMany;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.Supplier;
import org.hibernate.Hibernate;
import org.hibernate.LazyInitializationException;
import org.hibernate.Session;
import org.hibernate.SessionFactory;
import org.hibernate.cfg.Configuration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Entities are stored while their session is open, when a lazy relation could still be fetched. */
class HibernateEntitiesTest {
  private static final AtomicInteger STATEMENTS = new AtomicInteger();

  @AutoClose
  static final SessionFactory DATABASE =
      new Configuration()
          .addAnnotatedClasses(Author.class, Book.class)
          .setProperty("jakarta.persistence.jdbc.url", "jdbc:h2:mem:books")
          .setProperty("jakarta.persistence.schema-generation.database.action", "create")
          .setStatementInspector(sql -> {
            STATEMENTS.incrementAndGet();
            return sql;
          })
          .buildSessionFactory();

  @Entity(name = "Author")
  public static class Author {
    @Id Long id;
    String name;

    @OneToMany(mappedBy = "author", cascade = CascadeType.ALL)
    List<Book> books = new ArrayList<>();

    @ElementCollection Set<String> prizes = new HashSet<>();

    public Long getId() {
      return id;
    }

    public String getName() {
      return name;
    }
  }

  @Entity(name = "Book")
  public static class Book {
    @Id Long id;

    @ManyToOne(fetch = FetchType.LAZY)
    Author author;
  }

  @BeforeAll
  static void fill() {
    Author author = new Author();
    author.id = 1L;
    author.name = "Ann";
    author.prizes.add("gold");
    for (long id = 1; id <= 2; id++) {
      Book book = new Book();
      book.id = id;
      book.author = author;
      author.books.add(book);
    }
    DATABASE.inTransaction(session -> session.persist(author));
  }

  private static <V> V hit(Hits hits, Class<V> type, Function<Session, V> query) {
    return DATABASE.fromSession(session -> {
      V entity = query.apply(session);
      int statements = STATEMENTS.get();
      V hit = hits.of(type, entity);

      assertThat(STATEMENTS).hasValue(statements);
      return hit;
    });
  }

  private static void assertDetached(Supplier<?> touch) {
    assertThatExceptionOfType(LazyInitializationException.class).isThrownBy(touch::get);
  }

  @ParameterizedTest
  @EnumSource
  void entitiesThatReferToEachOther(Hits hits) {
    Author author =
        hit(
            hits,
            Author.class,
            session ->
                session
                    .createQuery("from Author a join fetch a.books", Author.class)
                    .getSingleResult());

    assertThat(author.name).isEqualTo("Ann");
    assertThat(author.books).hasSize(2).allMatch(book -> book.author.equals(author));
    assertDetached(author.prizes::size);
  }

  @ParameterizedTest
  @EnumSource
  void anUnfetchedCollectionFailsAndIsNotEmpty(Hits hits) {
    Author author = hit(hits, Author.class, session -> session.find(Author.class, 1L));

    assertDetached(author.books::isEmpty);
    assertDetached(author.prizes::iterator);
  }

  @ParameterizedTest
  @EnumSource
  void anUnfetchedEntityHasOnlyItsId(Hits hits) {
    Book book = hit(hits, Book.class, session -> session.find(Book.class, 1L));

    assertThat(book.author.getId()).isOne();
    assertDetached(book.author::getName);
  }

  @ParameterizedTest
  @EnumSource
  void aProxyThatWasFetchedBecomesItsEntity(Hits hits) {
    Book book =
        hit(
            hits,
            Book.class,
            session -> {
              Book found = session.find(Book.class, 1L);
              Hibernate.initialize(Hibernate.unproxy(found.author, Author.class).books);
              return found;
            });

    assertThat(book.author).isExactlyInstanceOf(Author.class);
    assertThat(book.author.books).hasSize(2).contains(book);
    assertThat(book.author.books).allMatch(each -> each.author.equals(book.author));
  }
}

package dev.rekindle.spring;

import static dev.rekindle.spring.Apps.assertRefused;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.rekindle.spring.Apps.Product;
import io.r2dbc.spi.ConnectionFactories;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongFunction;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.interceptor.CacheResolver;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.ComponentScan;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.FilterType;
import org.springframework.data.annotation.Id;
import org.springframework.data.r2dbc.core.R2dbcEntityTemplate;
import org.springframework.data.r2dbc.repository.config.EnableR2dbcRepositories;
import org.springframework.data.relational.core.mapping.Table;
import org.springframework.data.repository.NoRepositoryBean;
import org.springframework.data.repository.reactive.ReactiveCrudRepository;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.support.RestClientAdapter;
import org.springframework.web.service.annotation.GetExchange;
import org.springframework.web.service.invoker.HttpServiceProxyFactory;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** The kinds of bean, return type and expression that can be cached, and those that cannot. */
class SignaturesTest {

  @Table
  record Pet(@Id Long id, String name) {}

  @Table
  record Vet(@Id Long id, int age) {}

  @NoRepositoryBean
  interface Cached<T> extends ReactiveCrudRepository<T, Long> {
    @Override
    @Cacheable(cacheNames = "rows", key = "#rowId")
    Mono<T> findById(Long rowId);
  }

  interface Pets extends Cached<Pet> {
    @Cacheable("byName")
    Flux<Pet> findByName(String name);

    @Override
    @CacheEvict(cacheNames = "rows", key = "#result.id")
    <S extends Pet> Mono<S> save(S pet);
  }

  interface Vets extends Cached<Vet> {}

  @Configuration(proxyBeanMethods = false)
  @EnableR2dbcRepositories(
      considerNestedRepositories = true,
      includeFilters =
          @ComponentScan.Filter(type = FilterType.ASSIGNABLE_TYPE, classes = Cached.class))
  static class Database {
    @Bean
    R2dbcEntityTemplate r2dbcEntityTemplate() {
      String url = "r2dbc:h2:mem:///" + UUID.randomUUID() + "?options=DB_CLOSE_DELAY=-1";
      return new R2dbcEntityTemplate(ConnectionFactories.get(url));
    }
  }

  @Test
  void repositoriesAreCachedWithTheirOwnTypes() {
    try (var app = Apps.start(Apps.newPrefix(), Database.class)) {
      var sql = app.getBean(R2dbcEntityTemplate.class).getDatabaseClient();
      sql.sql(
              "create table pet(id bigint, name text); insert into pet values (1, 'Leo');"
                  + "create table vet(id bigint, age int); insert into vet values (2, 40)")
          .then()
          .block();
      Pets pets = app.getBean(Pets.class);
      Vets vets = app.getBean(Vets.class);
      Pet leo = new Pet(1L, "Leo");
      for (int call = 0; call < 2; call++) {
        assertThat(pets.findById(1L).block()).isEqualTo(leo);
        assertThat(pets.findByName("Leo").toIterable()).containsExactly(leo);
        assertThat(vets.findById(2L).block()).isEqualTo(new Vet(2L, 40));
        sql.sql("update pet set name = 'changed'; delete from vet").then().block();
      }

      pets.save(new Pet(1L, "Max")).block();

      assertThat(pets.findById(1L).block()).isEqualTo(new Pet(1L, "Max"));
    }
  }

  interface Shop {
    @Cacheable(cacheNames = "remote", key = "'page:' + #page")
    @GetExchange("/products/{page}")
    List<Product> products(@PathVariable int page);
  }

  @Test
  void anHttpClientIsCached() throws Exception {
    AtomicInteger requests = new AtomicInteger();
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext(
        "/",
        exchange -> {
          byte[] body = ("[{\"id\":" + requests.incrementAndGet() + "}]").getBytes(UTF_8);
          exchange.getResponseHeaders().add("Content-Type", "application/json");
          exchange.sendResponseHeaders(200, body.length);
          exchange.getResponseBody().write(body);
          exchange.close();
        });
    server.start();
    try {
      RestClient client = RestClient.create("http://127.0.0.1:" + server.getAddress().getPort());
      var proxies = HttpServiceProxyFactory.builderFor(RestClientAdapter.create(client)).build();
      Apps.runner()
          .withBean(Shop.class, () -> proxies.createClient(Shop.class))
          .run(app -> {
            Shop shop = app.getBean(Shop.class);
            assertThat(List.of(shop.products(1), shop.products(2), shop.products(1)))
                .extracting(List::getFirst)
                .extracting(Product::id)
                .containsExactly(1L, 2L, 1L);
          });
    } finally {
      server.stop(0);
    }
  }

  public static class PerTenant {
    @Cacheable(cacheResolver = "byTenant", key = "1")
    public String find(String tenant, String result) {
      return result;
    }
  }

  @Test
  void aResolverMayMakeUpAnyName() {
    Apps.runner(PerTenant.class, TenantResolver.class)
        .run(app -> {
          PerTenant shop = app.getBean(PerTenant.class);
          List<String> tenants = List.of("acme", "acme:1", "a b/{c}#*");
          tenants.forEach(tenant -> shop.find(tenant, tenant));

          assertThat(tenants).map(tenant -> shop.find(tenant, "miss")).isEqualTo(tenants);
        });
  }

  static class TenantResolver {
    @Bean
    CacheResolver byTenant(CacheManager manager) {
      return call -> List.of(manager.getCache("shop:" + call.getArgs()[0]));
    }
  }

  public static class Loose {
    @Cacheable(cacheNames = "object", key = "1")
    public Object object(Object result) {
      return result;
    }

    @Cacheable(cacheNames = "map", key = "1")
    public Mono<Map<String, Object>> map(Map<String, Object> result) {
      return Mono.just(result);
    }

    @Cacheable(cacheNames = "wildcard", key = "1")
    public List<?> wildcard(List<?> result) {
      return result;
    }

    @Cacheable(cacheNames = "lower", key = "1")
    public List<? super Integer> lowerBound(List<Object> result) {
      return result;
    }

    @Cacheable(cacheNames = "variable", key = "1")
    public <T> T variable(T result) {
      return result;
    }
  }

  @Test
  void aReturnTypeMayHaveObjectOrAWildcardInIt() {
    Object value = new Product(5, "lamp");
    String prefix = Apps.newPrefix();
    try (var first = Apps.start(prefix, Loose.class);
        var second = Apps.start(prefix, Loose.class)) {
      Loose writer = first.getBean(Loose.class);
      writer.object(value);
      writer.map(Map.of("k", value)).block();
      writer.wildcard(List.of(value));
      writer.lowerBound(List.of(value));
      writer.variable(value);

      Loose reader = second.getBean(Loose.class);
      assertThat(reader.object("miss")).isEqualTo(value);
      assertThat(reader.map(Map.of()).block()).isEqualTo(Map.of("k", value));
      assertThat(reader.wildcard(List.of())).isEqualTo(List.of(value));
      assertThat((Object) reader.lowerBound(List.of())).isEqualTo(List.of(value));
      assertThat(reader.<Object>variable("miss")).isEqualTo(value);
    }
  }

  /** Compiles a bean as a build without {@code -parameters} does. */
  private static URLClassLoader withoutNames(Path directory, String attributes) throws Exception {
    Path source =
        Files.writeString(
            directory.resolve("Users.java"),
            """
            public class Users implements java.util.function.LongFunction<String> {
              @org.springframework.cache.annotation.Cacheable(cacheNames = "users", %s)
              public String apply(long id) { return "user " + id; }
            }
            """
                .formatted(attributes));
    assertThat(
            ToolProvider.getSystemJavaCompiler()
                .run(null, null, null, "-proc:none", source.toString()))
        .isZero();
    return new URLClassLoader(new URL[] {directory.toUri().toURL()});
  }

  @Test
  void aParameterNameThatWasNotCompiledInStopsStartUp(@TempDir Path directory) throws Exception {
    for (String attributes : List.of("key = \"'user:' + #id\"", "unless = \"#id == 1\"")) {
      try (var classes = withoutNames(directory, attributes)) {
        assertRefused(
            Apps.runner(classes.loadClass("Users")).withClassLoader(classes),
            "Users.apply",
            "#id",
            "-parameters");
      }
    }
  }

  @Test
  void positionsNeedNoNames(@TempDir Path directory) throws Exception {
    try (var classes = withoutNames(directory, "key = \"'user:' + #p0\"")) {
      Apps.runner(classes.loadClass("Users"))
          .withClassLoader(classes)
          .run(app -> {
            LongFunction<?> users = app.getBean(LongFunction.class);
            assertThat(users.apply(1)).isEqualTo("user 1");
            assertThat(users.apply(2)).isEqualTo("user 2");
          });
    }
  }

  public static class Mistyped {
    @Cacheable(cacheNames = "users", key = "'user:' + #userid")
    public String find(long userId) {
      return "user " + userId;
    }
  }

  public static class KeyedByResult {
    @Cacheable(cacheNames = "users", key = "'user:' + #result")
    public String find(long id) {
      return "user " + id;
    }
  }

  @Test
  void aKeyThatWouldBeTheSameForAllStopsStartUp() {
    assertRefused(Apps.runner(Mistyped.class), "#userid", "no parameter has that name");
    assertRefused(Apps.runner(KeyedByResult.class), "#result", "would always be null");
  }
}

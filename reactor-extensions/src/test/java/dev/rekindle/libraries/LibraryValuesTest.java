package dev.rekindle.libraries;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableSortedMap;
import com.google.common.collect.ImmutableTable;
import com.google.common.collect.Range;
import com.google.protobuf.ByteString;
import com.google.protobuf.FieldMask;
import com.google.protobuf.Message;
import com.google.protobuf.Struct;
import com.google.protobuf.Value;
import dev.rekindle.TypeToken;
import java.math.BigDecimal;
import java.net.InetSocketAddress;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyPairGenerator;
import java.text.DecimalFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import javax.crypto.spec.SecretKeySpec;
import javax.tools.ToolProvider;
import javax.xml.datatype.DatatypeFactory;
import javax.xml.namespace.QName;
import org.joda.time.DateTime;
import org.joda.time.DateTimeZone;
import org.joda.time.Period;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.PageImpl;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.domain.Slice;
import org.springframework.data.domain.SliceImpl;
import org.springframework.data.domain.Sort;
import org.springframework.data.projection.SpelAwareProxyProjectionFactory;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.core.userdetails.UserDetails;
import org.springframework.ui.ModelMap;
import org.springframework.util.unit.DataSize;
import reactor.util.function.Tuples;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Classes that other people wrote, or that their tools generate. */
class LibraryValuesTest {
  private static final PageRequest SECOND = PageRequest.of(1, 2, Sort.by("name").descending());
  private static final List<Product> PRODUCTS = List.of(new Product(1, "a"), new Product(2, "b"));

  record Product(long id, String name) {}

  record Reply(Object data) {}

  public interface Summary {
    String getName();

    Maker getMaker();

    @org.springframework.beans.factory.annotation.Value("#{target['name'] + '!'}")
    String getSlogan();

    default String label() {
      return getName() + " by " + getMaker().getName();
    }

    interface Maker {
      String getName();
    }
  }

  @ParameterizedTest
  @EnumSource
  void pagesAndSlices(Hits hits) {
    Page<Product> page = new PageImpl<>(PRODUCTS, SECOND, 9);
    Slice<Product> slice = new SliceImpl<>(PRODUCTS, SECOND, true);

    assertThat((Object) hits.of(new TypeToken<Page<Product>>() {}.type(), page)).isEqualTo(page);
    assertThat((Object) hits.of(new TypeToken<Slice<Product>>() {}.type(), slice)).isEqualTo(slice);
    assertThat(hits.of(Page.class, Page.empty()).getPageable().isUnpaged()).isTrue();
  }

  @ParameterizedTest
  @EnumSource
  void aResponseKeepsItsStatusAndItsHeadersInAnyCase(Hits hits) {
    ResponseEntity<List<Product>> response =
        ResponseEntity.status(HttpStatus.CREATED)
            .contentType(MediaType.APPLICATION_JSON)
            .header("X-Trace", "1", "2")
            .body(PRODUCTS);

    ResponseEntity<List<Product>> hit =
        hits.of(new TypeToken<ResponseEntity<List<Product>>>() {}.type(), response);

    assertThat(hit).isEqualTo(response);
    assertThat(hit.getHeaders().get("x-trace")).containsExactly("1", "2");
  }

  @ParameterizedTest
  @EnumSource
  void aProjectionAnswersAsItDid(Hits hits) {
    Summary summary =
        new SpelAwareProxyProjectionFactory()
            .createProjection(
                Summary.class, Map.of("name", "lamp", "maker", Map.of("name", "Ann")));

    Summary hit = hits.of(Summary.class, summary);
    Page<Summary> page =
        hits.of(new TypeToken<Page<Summary>>() {}.type(), new PageImpl<>(List.of(summary)));

    assertThat(List.of(hit, page.getContent().getFirst()))
        .map(each -> each.label() + ", " + each.getSlogan())
        .containsExactly("lamp by Ann, lamp!", "lamp by Ann, lamp!");
  }

  @ParameterizedTest
  @EnumSource
  void protobufMessages(Hits hits) {
    Struct message =
        Struct.newBuilder().putFields("a", Value.newBuilder().setNumberValue(1).build()).build();

    assertThat(hits.of(Struct.class, message)).isEqualTo(message);
    assertThat(hits.of(Message.class, message)).isEqualTo(message);
  }

  @ParameterizedTest
  @EnumSource
  void springSecuritysUserKeepsItsPasswordAndRoles(Hits hits) {
    UserDetails user = User.withUsername("ann").password("{noop}a").roles("B", "A").build();

    assertThat(hits.of(UserDetails.class, user)).usingRecursiveComparison().isEqualTo(user);
  }

  @ParameterizedTest
  @EnumSource
  void aJsonTreeKeepsTheKindsOfItsNodes(Hits hits) {
    JsonNode tree =
        JsonMapper.shared()
            .createObjectNode()
            .put("long", 5L)
            .put("decimal", new BigDecimal("1.10"))
            .put("bytes", new byte[] {1})
            .set("rest", JsonMapper.shared().readTree("[1, 2.5, null, true, \"a\", {}]"));

    assertThat((Object) hits.of(JsonNode.class, tree)).isEqualTo(tree);
    assertThat(hits.of(Reply.class, new Reply(tree))).isEqualTo(new Reply(tree));
  }

  @ParameterizedTest
  @EnumSource
  void commonValueTypesNeedNoSettingEvenInAnObjectField(Hits hits) throws Exception {
    Reply all =
        new Reply(
            Stream.of(
                    ImmutableList.copyOf(PRODUCTS),
                    ImmutableSortedMap.of("b", 1, "a", 2),
                    ImmutableTable.of(1, 2, 3),
                    ArrayListMultimap.create(ImmutableSortedMap.of(1, 2).asMultimap()),
                    Range.closedOpen(1, 5),
                    new DateTime(5, DateTimeZone.forID("Europe/Paris")),
                    Period.days(3),
                    ByteString.copyFromUtf8("a"),
                    FieldMask.newBuilder().addPaths("a").build().getPathsList(),
                    Tuples.of(1, "a"),
                    ProblemDetail.forStatus(404),
                    Path.of("a", "b"),
                    KeyPairGenerator.getInstance("RSA").generateKeyPair().getPublic(),
                    KeyPairGenerator.getInstance("EC").generateKeyPair().getPublic(),
                    KeyPairGenerator.getInstance("Ed25519").generateKeyPair().getPublic(),
                    new SecretKeySpec(new byte[16], "AES"),
                    new QName("urn:shop", "order"),
                    new DecimalFormat("0.00"),
                    new ByteArrayResource(new byte[] {1}),
                    new ModelMap("id", 5L),
                    DataSize.ofBytes(3),
                    InetSocketAddress.createUnresolved("example.org", 80),
                    DatatypeFactory.newDefaultInstance()
                        .newXMLGregorianCalendar("2031-01-02T03:04:05Z"))
                .toList());

    assertThat(hits.of(Reply.class, all)).isEqualTo(all);
  }

  /** Compiled here, because Lombok and Error Prone cannot share the build's compiler. */
  @ParameterizedTest
  @EnumSource
  void lombokClasses(Hits hits, @TempDir Path folder) throws Exception {
    Path source =
        Files.writeString(
            folder.resolve("Order.java"),
            """
            package shop;
            import java.util.List;
            import lombok.*;

            @Value @Builder
            public class Order {
              boolean isPaid;
              @Builder.Default java.util.UUID id = java.util.UUID.randomUUID();
              @Singular List<Line> lines;

              @Data @lombok.experimental.Accessors(fluent = true)
              static class Line { int count; }

              public static Order load() {
                return builder().isPaid(true).line(new Line().count(1)).line(new Line()).build();
              }
            }
            """);
    String[] arguments = {
      "-proc:full", "-d", folder.toString(), "-cp", jarOf(lombok.Value.class), source.toString()
    };
    assertThat(ToolProvider.getSystemJavaCompiler().run(null, null, null, arguments)).isZero();

    try (URLClassLoader loader = new URLClassLoader(new URL[] {folder.toUri().toURL()})) {
      Class<?> type = loader.loadClass("shop.Order");
      Object order = type.getMethod("load").invoke(null);

      assertThat(hits.of(type, order)).isEqualTo(order).asString().contains("isPaid=true");
    }
  }

  private static String jarOf(Class<?> type) throws Exception {
    return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI()).toString();
  }
}

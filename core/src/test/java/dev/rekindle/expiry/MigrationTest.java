package dev.rekindle.expiry;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rekindle.CacheBuilder;
import dev.rekindle.DeadLetter;
import dev.rekindle.Expiration;
import dev.rekindle.ExpiringCache;
import dev.rekindle.ExpiryTiers;
import dev.rekindle.ReactiveCache;
import dev.rekindle.Rekindle;
import dev.rekindle.contract.Keyspace;
import dev.rekindle.testing.RedisCluster;
import dev.rekindle.testing.RedisServer;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.NettyCustomizer;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import reactor.core.publisher.Flux;

/**
 * Opens what version 0.1.0-SNAPSHOT stored. Its own build wrote the two dumps on Redis 6.2, without
 * partitions and with a Cluster's 64. A line has a key, its native TTL, and its {@code DUMP}.
 *
 * <p>The caches {@code plain}, {@code tagged} and the expiring {@code due} each hold the keys of
 * {@link #LIVE}, tagged by their first letter. {@code due} also has an entry without a deadline,
 * and events in every state. Two other applications have the prefixes {@code plain:} and {@code
 * due:}.
 */
class MigrationTest extends ExpiryFixture {
  private static final List<String> LIVE = List.of("a0", "a1", "a2", "b:0", "b:1", "b:2");
  private static final List<String> NEIGHBOURS = List.of("plain:orders:1", "due:orders:1");

  private RedisServer ownerOf(String key) {
    return stored.redis() instanceof RedisCluster cluster
        ? cluster.ownerOf(key)
        : stored.redis().primaries().get(0);
  }

  private void restore(String dump) throws IOException {
    restore(dump, "");
  }

  private void restore(String dump, String keysStart) throws IOException {
    String file = "src/test/resources/dev/rekindle/expiry/format-f9-" + dump + ".txt";
    for (String line : Files.readAllLines(Path.of(file))) {
      if (!line.startsWith(keysStart)) {
        continue;
      }
      String[] parts = line.split(" ", -1);
      ownerOf(parts[0])
          .commands()
          .restore(parts[0], Long.parseLong(parts[1]), Base64.getDecoder().decode(parts[2]));
    }
  }

  private static CacheBuilder<String, String> named(Rekindle instance, String name) {
    return instance.cache(name, String.class, String.class).neverExpire();
  }

  /** Its function knows no tags, so those that work have come from the dump. */
  private static ExpiringCache<String, String> due(Rekindle instance) {
    return named(instance, "due")
        .tags((_, _) -> List.of())
        .reliableExpiry()
        .visibilityTimeout(VISIBILITY)
        .build();
  }

  private static List<String> present(ReactiveCache<String, String> cache) {
    return LIVE.stream().filter(key -> valueOf(key).equals(await(cache.get(key)))).toList();
  }

  private static List<String> numbered(String word, int count) {
    return IntStream.range(0, count).mapToObj(i -> word + i).toList();
  }

  @ParameterizedTest
  @CsvSource({"server, false", "cluster, true", "server, true"})
  void everythingOpensOnTwoInstancesAtOnce(String dump, boolean cluster) throws IOException {
    use(closeLater(cluster ? RedisCluster.startWithoutReplicas() : RedisServer.start()));
    restore(dump);
    Rekindle instance = newInstance();
    Rekindle second = newInstance();
    await(instance.ping().then(second.ping()));

    ExpiringCache<String, String> other = due(second);
    ExpiringCache<String, String> due = due(instance);

    assertThat(present(due)).isEqualTo(LIVE);
    await(other.expiryStats());
    assertWhole(due);
    if (cluster == dump.equals("cluster")) { // On the way to a Cluster, copies are loaded again.
      ReactiveCache<String, String> plain = named(instance, "plain").build();
      ReactiveCache<String, String> tagged =
          named(instance, "tagged").tags((_, _) -> List.of()).build();
      assertThat(present(plain)).isEqualTo(LIVE);
      assertThat(present(tagged)).isEqualTo(LIVE);
      await(tagged.invalidateTag("a").then(plain.clear()));
      assertThat(present(tagged)).containsExactly("b:0", "b:1", "b:2");
      assertThat(present(plain)).isEmpty();
      new Keyspace(stored.redis(), "plain").awaitReclaimed();
    }
    assertThat(NEIGHBOURS).allMatch(key -> ownerOf(key).commands().exists(key) == 1);
  }

  private void assertWhole(ExpiringCache<String, String> due) {
    assertThat(await(due.deadLetters().collectList()))
        .allSatisfy(dead -> assertThat(dead.value()).hasValue(valueOf(dead.rawKey())))
        .allSatisfy(dead -> assertThat(dead.reason()).isEqualTo("java.lang.IllegalStateException"))
        .extracting(DeadLetter::rawKey)
        .containsExactlyInAnyOrderElementsOf(numbered("dead", 3));
    List<Expiration<String, String>> events = claim(due, 26);
    assertThat(events)
        .allSatisfy(event -> assertThat(event.value()).isEqualTo(valueOf(event.key())))
        .allMatch(event -> event.attempt() == (event.key().startsWith("held") ? 2 : 1))
        .extracting(Expiration::key)
        .containsExactlyInAnyOrderElementsOf(
            Stream.of(numbered("overdue", 20), numbered("held", 3), numbered("pending", 3))
                .flatMap(List::stream)
                .toList());
    ack(events);
    assertWork(due, 0, 0, 3);

    assertThat(await(due.get("forever:0"))).isEqualTo(valueOf("forever:0"));
    assertThat(stored.now().plus(await(due.remainingTtl("b:0"))))
        .isBetween(Instant.parse("2079-12-31T23:59:00Z"), Instant.parse("2080-01-01T00:01:00Z"));
    await(due.invalidateTag("a"));
    assertThat(present(due)).containsExactly("b:0", "b:1", "b:2");
    assertThat(new Keyspace(stored.redis(), "due").keys())
        .allMatch(key -> key.startsWith("due~") || key.startsWith("due:orders"));
  }

  @Test
  void aMoveThatIsCutOffAgainAndAgainLosesNothing() throws IOException {
    RedisServer server = ownServer();
    restore("server");

    // The link is cut after ever more commands, until an instance gets through.
    int cuts = 0;
    for (; !String.valueOf(server.commands().get("due#layout")).contains("moved=true"); cuts++) {
      AtomicInteger flushesLeft = new AtomicInteger(Integer.MAX_VALUE);
      ClientResources resources = cuttingOffAfter(flushesLeft);
      try (Rekindle instance =
          Rekindle.builder()
              .uri(server.uri())
              .clientResources(resources)
              .connectTimeout(PATIENCE)
              .connect()) {
        await(instance.ping().retry());
        flushesLeft.set(2 + 2 * cuts);
        await(due(instance).expiryStats().onErrorComplete());
      } finally {
        var _ = resources.shutdown();
      }
    }

    assertThat(cuts).isGreaterThan(3);
    assertWhole(due(newInstance()));
  }

  private static ClientResources cuttingOffAfter(AtomicInteger flushesLeft) {
    return ClientResources.builder()
        .nettyCustomizer(
            new NettyCustomizer() {
              @Override
              public void afterChannelInitialized(Channel channel) {
                channel
                    .pipeline()
                    .addFirst(
                        new ChannelOutboundHandlerAdapter() {
                          @Override
                          public void flush(ChannelHandlerContext context) {
                            if (flushesLeft.decrementAndGet() < 0) {
                              var _ = context.close();
                            } else {
                              context.flush();
                            }
                          }
                        });
              }
            })
        .build();
  }

  @Test
  void whatAnOldInstanceWritesAfterTheMoveIsTakenInToo() throws IOException {
    ownServer();
    ExpiringCache<String, String> due = due(newInstance());
    assertNoWork(due);
    await(due.put("b:1", "written later than the dump"));

    restore("server");

    eventually(() -> assertThat(await(due.expiryStats()).deadLetters()).isEqualTo(3));
    assertThat(await(due.admin().groups().collectList())).containsExactly("default");
    assertThat(claim(due, 26)).hasSize(26);
    assertThat(await(due.get("b:1"))).isEqualTo("written later than the dump");
    assertThat(present(due)).hasSize(LIVE.size() - 1);
  }

  @Test
  void anOrdinaryCacheOfTheSameNameThatComesFirstCostsNothing() throws IOException {
    ownServer();
    restore("server");
    var indexed = named(newInstance(), "due").tiers(ExpiryTiers.indexed()).build();
    assertThatThrownBy(() -> await(indexed.clear())).hasMessageContaining("reliableExpiry");
    indexed.release();
    var plain = named(newInstance(), "due").build();
    assertThatThrownBy(() -> await(plain.put("a0", "v"))).hasMessageContaining("reliableExpiry");

    assertWhole(due(newInstance()));
  }

  @Test
  void anOrdinaryCacheThatWasThereBeforeAnOldInstanceWroteClearsNoneOfItsDeadlines()
      throws IOException {
    ownServer();
    var plain = named(newInstance(), "due").build();
    await(plain.put("own", "v"));
    restore("server");

    assertThatThrownBy(() -> await(plain.put("a0", "v"))).hasMessageContaining("did not write");
    await(plain.clear());

    ExpiringCache<String, String> due = due(newInstance());
    assertThat(present(due)).isEqualTo(LIVE);
    assertThat(claim(due, 26)).hasSize(26);
    assertThat(await(due.get("own"))).isNull();
  }

  @Test
  void aNamedGroupThatComesFirstTakesNothingFromTheOldConsumers() throws IOException {
    ownServer();
    restore("server");
    ExpiringCache<String, String> due = due(newInstance());

    List<Expiration<String, String>> mailed = claim(due.group("mail"), 23);
    ack(mailed);

    assertThat(mailed)
        .as("those that no old consumer had been given")
        .noneMatch(event -> event.key().startsWith("held"));
    assertWhole(due);
  }

  @Test
  void theTiersOfAnOldOrdinaryCacheMakeNoDefaultGroup() throws IOException {
    RedisServer server = ownServer();
    restore("server");
    server.commands().zadd("plain#due:max", 1e15, "a0");
    server.commands().expire("plain#due:max", HOUR);

    ExpiringCache<String, String> cache = named(newInstance(), "plain").reliableExpiry().build();

    assertNoWork(cache);
    assertThat(await(cache.get("a0"))).isEqualTo(valueOf("a0"));
    assertThat(await(cache.admin().groups().count())).isZero();
  }

  @Test
  void anEntryThatIsRemovedDuringTheMoveDoesNotComeBack() throws IOException {
    ownServer();
    restore("server");
    ExpiringCache<String, String> other = due(newInstance());
    ExpiringCache<String, String> due = due(newInstance());

    assertThat(await(Flux.fromIterable(LIVE).flatMap(due::remove).count())).isEqualTo(LIVE.size());

    await(other.expiryStats().then(due.expiryStats()));
    assertThat(present(other)).isEmpty();
  }

  @Test
  void anEntryWithoutADeadlineThatAnOldInstanceWritesLaterIsTakenIn() throws IOException {
    RedisServer server = ownServer();
    ExpiringCache<String, String> due = due(newInstance());
    assertNoWork(due);

    restore("server", "due:forever:0");

    eventually(() -> assertThat(await(due.get("forever:0"))).isEqualTo(valueOf("forever:0")));
    eventually(() -> assertThat(server.commands().exists("due:forever:0")).isZero());
  }

  @Test
  void copiesThatWereClearedStayInvalidWhenTheStateIsEvicted() throws IOException {
    RedisServer server = ownServer("--maxmemory-policy", "allkeys-lru");
    restore("server", "plain:");
    ReactiveCache<String, String> plain = named(newInstance(), "plain").build();
    assertThat(present(plain)).isEqualTo(LIVE);
    server.call("ACL", "SETUSER", "default", "-scan"); // Nothing is reclaimed.
    await(plain.clear());

    server.commands().del("plain#state");
    assertThat(present(named(newInstance(), "plain").build())).isEmpty();
    server.commands().del("plain#state", "plain#layout");
    assertThat(present(plain)).isEmpty();

    assertThat(server.commands().exists("plain:a0")).isOne();
  }
}

package dev.rekindle.spring;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.context.ConfigurableApplicationContext;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Two instances that put one key, where the first write's reply comes last. */
class PutOrderTest {
  private static final String PREFIX = Apps.newPrefix();
  private static final ConfigurableApplicationContext ONE = Apps.start(PREFIX, Bodies.class);
  private static final ConfigurableApplicationContext TWO = Apps.start(PREFIX, Bodies.class);
  private static final AtomicLong IDS = new AtomicLong();

  private final Bodies one = ONE.getBean(Bodies.class);
  private final Bodies two = TWO.getBean(Bodies.class);
  private final long id = IDS.incrementAndGet();

  enum Kind {
    BLOCKING,
    FUTURE,
    REACTIVE,
    /** The method writes before it returns its {@code Mono}. */
    EAGER
  }

  @AfterAll
  static void stop() {
    ONE.close();
    TWO.close();
  }

  private String save(Kind kind, Callable<String> write) throws Exception {
    Mono<String> later = Mono.fromCallable(write).subscribeOn(Schedulers.boundedElastic());
    return switch (kind) {
      case BLOCKING -> one.save(id, write);
      case FUTURE -> one.saveLater(id, later::toFuture).join();
      case REACTIVE -> one.saveReactively(id, () -> later).block();
      case EAGER -> one.saveReactively(id, () -> Mono.just(later.block())).block();
    };
  }

  @ParameterizedTest
  @EnumSource
  void aPutThatWasOvertakenLeavesNoValue(Kind kind) throws Exception {
    String result =
        save(
            kind,
            () -> {
              two.save(id, () -> "newer");
              return "older";
            });

    assertThat(result).isEqualTo("older");
    assertThat(two.find(id, () -> "loaded")).isEqualTo("loaded");
  }

  @ParameterizedTest
  @EnumSource
  void putsThatFollowEachOtherAreAllStored(Kind kind) throws Exception {
    one.delete(id);
    for (String value : List.of("first", "second", "third")) {
      save(kind, () -> value);

      assertThat(two.find(id, () -> "loaded")).isEqualTo(value);
    }
  }
}

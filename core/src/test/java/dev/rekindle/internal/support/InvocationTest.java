package dev.rekindle.internal.support;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Mono;
import reactor.test.publisher.TestPublisher;

class InvocationTest {
  private final List<Object> heard = new ArrayList<>();

  private final Invocation<String> invocation =
      new Invocation<>() {
        @Override
        protected void onResult(String result) {
          heard.add(result);
        }

        @Override
        protected void onFailure(Throwable error) {
          heard.add(error);
        }
      };

  @Test
  void anErrorThatLosesTheRaceWithCancellationIsNeitherHeardNorLogged() {
    TestPublisher<String> loader =
        TestPublisher.createNoncompliant(TestPublisher.Violation.DEFER_CANCELLATION);
    IOException late = new IOException();
    invocation.start(Mono.fromDirect(loader));
    invocation.dispose();

    Hooks.onErrorDropped(heard::add);
    try {
      loader.error(late);
    } finally {
      Hooks.resetOnErrorDropped();
    }

    loader.assertWasCancelled();
    assertThat(heard).doesNotContain(late);
  }
}

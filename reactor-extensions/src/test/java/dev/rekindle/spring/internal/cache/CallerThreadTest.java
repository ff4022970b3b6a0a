package dev.rekindle.spring.internal.cache;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class CallerThreadTest {
  @Test
  void aCallerThatWaitsForAnotherFirstRunsTheWorkThatItWasSent() {
    CallerThread caller = new CallerThread();
    caller.waitsForAnother();

    var result = caller.start(caller.call(Thread::currentThread), false);

    assertThat(result).isCompletedWithValue(Thread.currentThread());
  }
}

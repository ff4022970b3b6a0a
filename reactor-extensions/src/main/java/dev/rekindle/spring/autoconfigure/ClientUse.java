package dev.rekindle.spring.autoconfigure;

import dev.rekindle.ReactiveCache;
import dev.rekindle.Rekindle;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanPostProcessor;
import reactor.core.publisher.Mono;

/**
 * Gives meters and health checks the lazy {@link Rekindle} bean without creating it, so that they
 * open no connections that nothing else needs.
 */
final class ClientUse implements BeanPostProcessor {
  private final ObjectProvider<Rekindle> primary;
  private final CompletableFuture<Rekindle> first = new CompletableFuture<>();

  ClientUse(ObjectProvider<Rekindle> primary) {
    this.primary = primary;
  }

  @Override
  public Object postProcessAfterInitialization(Object bean, String beanName) {
    if (bean instanceof Rekindle rekindle) {
      first.complete(rekindle);
    }
    return bean;
  }

  /** Emits the client if one has been created. */
  Mono<Rekindle> now() {
    return Mono.fromSupplier(() -> first.isDone() ? primary.getObject() : null);
  }

  /** Returns the caches built so far, which the client reports at once. */
  List<ReactiveCache<?, ?>> caches() {
    List<ReactiveCache<?, ?>> caches = new CopyOnWriteArrayList<>();
    now().flatMapMany(Rekindle::caches).subscribe(caches::add).dispose();
    return caches;
  }

  void whenCreated(Consumer<Rekindle> action) {
    if (first.isDone()) {
      action.accept(primary.getObject());
    } else {
      Mono.fromFuture(first).subscribe(action);
    }
  }
}

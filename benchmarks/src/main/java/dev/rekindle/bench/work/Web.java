package dev.rekindle.bench.work;

import dev.rekindle.bench.peers.Contender;
import dev.rekindle.bench.peers.Item;
import dev.rekindle.bench.peers.Lookup;
import org.springframework.http.MediaType;
import org.springframework.http.server.reactive.ReactorHttpHandlerAdapter;
import org.springframework.web.reactive.function.server.RouterFunctions;
import org.springframework.web.reactive.function.server.ServerResponse;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;
import reactor.netty.http.server.HttpServer;

/**
 * A WebFlux route under wrk. It looks up random keys, each by itself, and answers with their JSON.
 */
public final class Web {
  private Web() {}

  public static Workload requests(int lookups) {
    return stage -> {
      Data data = new Data(Shape.USUAL);
      Lookup cache =
          stage.contender() == Contender.NONE ? data::find : data.storedIn(stage.store())::hit;
      Mono<Item> one =
          Mono.defer(() -> {
            long key = data.anyKey();
            return cache.apply(key).filter(item -> item.id() == key).single();
          });
      Mono<?> body =
          lookups == 1 ? one : Flux.range(0, lookups).flatMapSequential(_ -> one).collectList();
      var route =
          RouterFunctions.route()
              .GET(
                  "/items",
                  _ ->
                      body.flatMap(
                          ServerResponse.ok().contentType(MediaType.APPLICATION_JSON)::bodyValue))
              .build();
      DisposableServer server =
          HttpServer.create()
              .host("127.0.0.1")
              .port(0)
              .handle(new ReactorHttpHandlerAdapter(RouterFunctions.toHttpHandler(route)))
              .bindNow();
      stage.onClose(server::disposeNow);
      String url = "http://127.0.0.1:" + server.port() + "/items";
      return length ->
          Meter.measure(stage.servers(), () -> wrk(url, Math.max(1, length.toSeconds())));
    };
  }

  private static long wrk(String url, long seconds) throws Exception {
    Tool wrk =
        Tool.run("wrk", "-t1", "-c" + Shape.USUAL.inFlight(), "-d" + seconds, "--timeout", 30, url);
    Expect.that(
        !wrk.output().contains("Non-2xx") && !wrk.output().contains("Socket errors"),
        "requests failed: " + wrk.output());
    return (long) wrk.number("(\\d+) requests in");
  }
}

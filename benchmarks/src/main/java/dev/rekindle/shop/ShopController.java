package dev.rekindle.shop;

import java.util.UUID;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;
import reactor.core.publisher.Mono;

/** What a customer can do. */
@RestController
class ShopController {
  /** The customer of a request that names none. */
  static final String GUEST = "00000000-0000-0000-0000-000000000000";

  private final Catalog catalog;
  private final Orders orders;

  ShopController(Catalog catalog, Orders orders) {
    this.catalog = catalog;
    this.orders = orders;
  }

  @GetMapping("/products/{id}")
  Mono<Product> product(@PathVariable long id) {
    return catalog.find(id).switchIfEmpty(refuse(HttpStatus.NOT_FOUND, "no product " + id));
  }

  @PutMapping("/products/{id}/price")
  Mono<Product> reprice(@PathVariable long id, @RequestParam int cents) {
    if (cents <= 0) {
      return refuse(HttpStatus.BAD_REQUEST, "cents must be positive, but was " + cents);
    }
    return catalog.reprice(id, cents).then(product(id));
  }

  @PostMapping("/orders")
  @ResponseStatus(HttpStatus.CREATED)
  Mono<Order> place(@RequestParam long product, @RequestParam(defaultValue = GUEST) UUID customer) {
    return product(product).flatMap(found -> orders.place(found, customer));
  }

  @GetMapping("/orders/{id}")
  Mono<Order> order(@PathVariable long id) {
    return orders.find(id).switchIfEmpty(refuse(HttpStatus.NOT_FOUND, "no order " + id));
  }

  @PostMapping("/orders/{id}/payment")
  Mono<Order> pay(@PathVariable long id) {
    return orders
        .pay(id)
        .then(order(id))
        .filter(order -> order.status() == Order.Status.PAID)
        .switchIfEmpty(refuse(HttpStatus.CONFLICT, "order " + id + " was cancelled"));
  }

  private static <T> Mono<T> refuse(HttpStatus status, String reason) {
    return Mono.error(() -> new ResponseStatusException(status, reason));
  }
}

package dev.rekindle.bench.codec;

import dev.rekindle.TypeToken;
import dev.rekindle.bench.peers.Item;
import java.lang.reflect.Type;
import java.util.List;
import java.util.stream.LongStream;

/** The values that the codecs are measured on. */
public enum SampleValue {
  RECORD("A 200-byte record"),
  NESTED("A list of 80 nested records"),
  CHECKED("A 200-byte record whose constructor has logic");

  record Customer(long id, String name, String city) {}

  record Line(String sku, int count, long cents) {}

  record Order(long id, Customer customer, List<Line> lines) {}

  /** Its constructor could change it, so every write of it is decoded and compared. */
  record Trimmed(
      long id, String name, Long cents, Integer stock, List<String> labels, String note) {
    Trimmed {
      name = name.strip();
    }
  }

  final String title;

  SampleValue(String title) {
    this.title = title;
  }

  Type type() {
    return this == NESTED ? new TypeToken<List<Order>>() {}.type() : create().getClass();
  }

  Object create() {
    Item item = Item.of(42, Item.USUAL_BYTES);
    return switch (this) {
      case RECORD -> item;
      case NESTED -> LongStream.range(0, 80).mapToObj(SampleValue::order).toList();
      case CHECKED -> new Trimmed(42, "Product 42", 241L, 42, List.of("home", "sale"), item.note());
    };
  }

  private static Order order(long id) {
    return new Order(
        1_000 + id,
        new Customer(id, "Customer " + id, "Lisbon"),
        List.of(new Line("SKU-" + id, 2, 1_990 + id)));
  }
}

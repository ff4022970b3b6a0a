package dev.rekindle.bench.peers;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.rekindle.Codec;
import java.io.Serializable;
import java.util.List;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** The cached record. Values too small for all its fields have only an id and a note. */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record Item(
    long id,
    @Nullable String name,
    @Nullable Long cents,
    @Nullable Integer stock,
    @Nullable List<String> labels,
    @Nullable List<Line> lines,
    String note)
    implements Serializable {

  /** The one codec of every contender: Rekindle's default. */
  public static final Codec<Item> CODEC = Codec.of(Item.class);

  /** Takes its place for entries whose expiry is reported, and gives records their size. */
  public static final Codec<Item> JSON = Codec.json(Item.class);

  public static final int USUAL_BYTES = 200;

  /** A record of this size is mostly a list of 80 nested records. The others are mostly text. */
  public static final int LIST_BYTES = 10 << 10;

  /** One of many in a record. */
  public record Line(String sku, int count, long cents, Seller seller) implements Serializable {}

  /** One in each line. */
  public record Seller(long id, String name, String city) implements Serializable {}

  /** Returns a record whose JSON has this many bytes, or as few more as its id allows. */
  public static Item of(long id, int bytes) {
    int padding = Math.max(0, bytes - JSON.encode(withNote(id, bytes, "")).length);
    String words = "in stock and ready to ship ";
    return withNote(id, bytes, words.repeat(padding / words.length() + 1).substring(0, padding));
  }

  private static Item withNote(long id, int bytes, String note) {
    return bytes < USUAL_BYTES
        ? new Item(id, null, null, null, null, null, note)
        : new Item(
            id,
            "Product " + id,
            199 + id % 10_000,
            (int) (id % 500),
            List.of("home", "sale"),
            bytes == LIST_BYTES
                ? LongStream.range(id, id + 80).mapToObj(Item::line).toList()
                : null,
            note);
  }

  private static Line line(long id) {
    return new Line(
        "SKU-" + id + "-blue-large",
        2,
        1_990 + id,
        new Seller(id, "The shop of seller " + id, "Lisbon"));
  }

  public Item withId(long other) {
    return new Item(other, name, cents, stock, labels, lines, note);
  }
}

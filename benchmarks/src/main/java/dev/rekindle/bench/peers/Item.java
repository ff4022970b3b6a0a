package dev.rekindle.bench.peers;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.rekindle.Codec;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The cached record. Values too small for all its fields have only an id and a note. */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record Item(
    long id,
    @Nullable String name,
    @Nullable Long cents,
    @Nullable Integer stock,
    @Nullable List<String> labels,
    String note) {

  /** The one codec of every contender: Jackson's JSON. */
  public static final Codec<Item> CODEC = Codec.json(Item.class);

  public static final int USUAL_BYTES = 200;

  /** Returns a record whose JSON has this many bytes, or as few more as its id allows. */
  public static Item of(long id, int bytes) {
    int padding = Math.max(0, bytes - CODEC.encode(withNote(id, bytes, "")).length);
    String words = "in stock and ready to ship ";
    return withNote(id, bytes, words.repeat(padding / words.length() + 1).substring(0, padding));
  }

  private static Item withNote(long id, int bytes, String note) {
    return bytes < USUAL_BYTES
        ? new Item(id, null, null, null, null, note)
        : new Item(
            id,
            "Product " + id,
            199 + id % 10_000,
            (int) (id % 500),
            List.of("home", "sale"),
            note);
  }

  public Item withId(long other) {
    return new Item(other, name, cents, stock, labels, note);
  }
}

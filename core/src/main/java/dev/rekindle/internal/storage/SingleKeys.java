package dev.rekindle.internal.storage;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.rekindle.internal.transport.Command;
import dev.rekindle.internal.transport.Reply;
import dev.rekindle.internal.transport.Router;
import reactor.core.publisher.Mono;

/**
 * Commands that name one key, in any slot. Their publishers are thread-safe, and emit on the loop.
 */
record SingleKeys(Router router) {
  /** Emits a key's string, or nothing if it has none. */
  Mono<byte[]> get(byte[] key) {
    return call(key, Command.of("MGET").add(key)).mapNotNull(reply -> (byte[]) reply.get(0));
  }

  Mono<Reply> call(String name, String key, byte[]... arguments) {
    Command command = Command.of(name, key);
    for (byte[] argument : arguments) {
      command.add(argument);
    }
    return call(key.getBytes(UTF_8), command);
  }

  Mono<Reply> call(byte[] key, Command command) {
    return router.call(key, _ -> command).map(Router.Answer::reply);
  }

  /** Emits whether a reserved name holds what cannot be the cache's own key of this kind. */
  Mono<Boolean> isForeign(String key, String kind) {
    return router
        .call(
            key.getBytes(UTF_8), _ -> Command.script(Scripts.RECOGNISE, 1, 256).add(key).add(kind))
        .map(answer -> answer.reply().number(0) == 0);
  }

  /** Replaces a string, and emits false if it has changed. Nothing stands for a missing key. */
  Mono<Boolean> replace(byte[] key, byte[] seen, byte[] replacement) {
    return swap(key, seen, true, replacement);
  }

  /** Deletes a string, and emits false if it no longer starts like this. */
  Mono<Boolean> deleteIfItStarts(byte[] key, byte[] start) {
    return swap(key, start, false, EncodedEntry.NOTHING);
  }

  private Mono<Boolean> swap(byte[] key, byte[] seen, boolean whole, byte[] replacement) {
    return router
        .call(
            key,
            _ ->
                Command.script(Scripts.SWAP, 1, 256)
                    .add(key)
                    .addDeadline()
                    .add(seen)
                    .add(whole ? 1 : 0)
                    .add(replacement))
        .map(answer -> answer.reply().number(0) == 1);
  }
}

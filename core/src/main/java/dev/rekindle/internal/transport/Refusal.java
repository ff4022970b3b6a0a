package dev.rekindle.internal.transport;

/** What an error reply says about the command that it answers. All but the last mean "not run". */
sealed interface Refusal {
  /** The server has lost the script, and needs its source. */
  record MissingScript() implements Refusal {}

  /** The slot belongs to the primary at this address. */
  record Moved(String address) implements Refusal {}

  /** The slot is moving, and this command's keys are already at this address. */
  record Ask(String address) implements Refusal {}

  /** The slot is moving, and this command's keys are not all on one side. */
  record TryAgain() implements Refusal {}

  /** The script arrived after its deadline. */
  record Late() implements Refusal {}

  /** The script needs its {@linkplain Command#preparedBy preparation}. */
  record Unopened() implements Refusal {}

  /** Sending the command again would not help, or might run it twice. */
  record Final() implements Refusal {}

  static Refusal of(String error) {
    String[] words = error.split(" ", -1);
    return switch (words[0]) {
      case "NOSCRIPT" -> new MissingScript();
      case "MOVED" -> new Moved(words[words.length - 1]);
      case "ASK" -> new Ask(words[words.length - 1]);
      case "TRYAGAIN" -> new TryAgain();
      case "LATE" -> new Late();
      case "UNOPENED" -> new Unopened();
      default -> new Final();
    };
  }
}

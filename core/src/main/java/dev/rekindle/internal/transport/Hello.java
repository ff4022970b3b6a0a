package dev.rekindle.internal.transport;

import dev.rekindle.RedisUnavailableException;
import reactor.core.publisher.Mono;

/**
 * What a server says of itself. {@code HELLO} needs no ACL right, unlike {@code ROLE} and {@code
 * INFO}.
 */
record Hello(String mode, boolean primary, String version) {

  static Mono<Hello> ask(Link link) {
    return link.call(Command.of("HELLO", "3"))
        .map(reply -> {
          String version = reply.field("version");
          if (version.matches("([0-5]|6\\.[01])\\..*")) {
            throw Failures.tooOld("found " + version);
          }
          return new Hello(
              reply.field("mode"), !reply.field("role").matches("replica|slave"), version);
        });
  }

  void requirePrimary(Link link) {
    if (!primary) {
      throw new RedisUnavailableException(
          "Redis at " + link.address + " is a READONLY replica, not a primary", null);
    }
  }
}

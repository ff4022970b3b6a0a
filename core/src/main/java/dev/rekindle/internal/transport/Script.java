package dev.rekindle.internal.transport;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.codec.Base16;

/** A Lua script and its SHA-1. Compared by identity. */
public final class Script {
  /**
   * Makes a script see a later time. Redis's own clock does not move, so the moments at which keys
   * expire are given to it without the lead.
   */
  private static final String CLOCK_LEAD =
      """
      local function leading(call, lead)
        return function(command, ...)
          if command == 'TIME' then
            local time = call('TIME')
            local micros = time[2] + lead % 1000 * 1000
            return {time[1] + math.floor(lead / 1000) + math.floor(micros / 1000000), micros % 1000000}
          end
          local args = {...}
          if command == 'PEXPIREAT' then args[2] = string.format('%d', args[2] - lead) end
          for i = 3, command == 'SET' and #args or 0 do
            if args[i] == 'PXAT' then args[i + 1] = string.format('%d', args[i + 1] - lead) end
          end
          return call(command, unpack(args))
        end
      end
      local redis = setmetatable({call = leading(redis.call, LEAD), pcall = leading(redis.pcall, LEAD)}, {__index = redis})
      """;

  private final byte[] source;
  final byte[] digest;

  public Script(String source) {
    this.source = source.getBytes(UTF_8);
    this.digest = Base16.digest(this.source).getBytes(US_ASCII);
  }

  /** Returns its text, changed to run this far ahead of the server's clock. */
  byte[] source(long leadMillis) {
    return leadMillis == 0
        ? source
        : (CLOCK_LEAD.replace("LEAD", Long.toString(leadMillis)) + new String(source, UTF_8))
            .getBytes(UTF_8);
  }
}

package dev.rekindle.bench.peers;

import java.net.URI;
import java.util.List;

/** The {@code host:port} of each primary. More than one means a Cluster. */
public record Address(List<String> primaries) {

  public boolean isCluster() {
    return primaries.size() > 1;
  }

  public List<String> uris() {
    return primaries.stream().map(primary -> "redis://" + primary).toList();
  }

  public String uri() {
    return uris().getFirst();
  }

  public String host() {
    return URI.create(uri()).getHost();
  }

  public int port() {
    return URI.create(uri()).getPort();
  }
}

package dev.rekindle.outside;

import java.io.Serializable;

/** A class outside the packages that the tests of values allow. */
public final class Stranger implements Serializable {
  private static final long serialVersionUID = 1L;

  public final String name = "stranger";
}

open module example.boot {
  requires dev.rekindle.extensions;
  requires spring.boot;
  requires spring.boot.autoconfigure;
  requires spring.context;

  // Spring needs these, and an automatic module cannot say so.
  requires java.se;
  requires org.apache.commons.logging;
}

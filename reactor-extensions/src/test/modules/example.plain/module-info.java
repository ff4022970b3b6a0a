module example.plain {
  requires dev.rekindle.extensions;

  opens example.plain;
}

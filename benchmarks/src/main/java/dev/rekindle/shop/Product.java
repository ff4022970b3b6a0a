package dev.rekindle.shop;

/** A row of the catalogue, and the value of the {@code products} cache. */
record Product(long id, String name, int cents) {}

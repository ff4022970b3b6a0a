/**
 * A sample WebFlux shop. {@link dev.rekindle.shop.Catalog} and {@link dev.rekindle.shop.Orders} are
 * the two classes that use Rekindle; the rest serves, drives and measures them.
 */
@NullMarked
package dev.rekindle.shop;

import org.jspecify.annotations.NullMarked;

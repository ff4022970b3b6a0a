/** Caches made from properties, behind Spring's cache interfaces. Not API. */
@NullMarked
package dev.rekindle.spring.internal.cache;

import org.jspecify.annotations.NullMarked;

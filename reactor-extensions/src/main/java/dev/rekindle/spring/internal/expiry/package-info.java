/** Runs annotated expiry handlers. Not API. */
@NullMarked
package dev.rekindle.spring.internal.expiry;

import org.jspecify.annotations.NullMarked;

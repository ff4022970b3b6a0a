/** Runs Spring's cache annotations on Rekindle's own read and write paths. Not API. */
@NullMarked
package dev.rekindle.spring.internal.aop;

import org.jspecify.annotations.NullMarked;

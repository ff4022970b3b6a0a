/** A cache's settings, and the decisions that are pure functions of them. Not API. */
@NullMarked
package dev.rekindle.internal.policy;

import org.jspecify.annotations.NullMarked;

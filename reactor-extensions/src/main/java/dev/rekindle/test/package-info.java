/** A throw-away Redis for an application's tests, with a clock that they can move. */
@NullMarked
package dev.rekindle.test;

import org.jspecify.annotations.NullMarked;

/** What a value's state is, which classes may hold it, and whether a copy has all of it. */
@NullMarked
package dev.rekindle.internal.state;

import org.jspecify.annotations.NullMarked;

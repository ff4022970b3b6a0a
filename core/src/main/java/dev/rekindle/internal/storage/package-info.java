/** What is kept in Redis: key names, the entry header, and the Lua scripts. Not API. */
@NullMarked
package dev.rekindle.internal.storage;

import org.jspecify.annotations.NullMarked;

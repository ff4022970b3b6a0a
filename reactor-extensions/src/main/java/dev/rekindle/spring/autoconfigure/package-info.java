/** Spring Boot auto-configuration. */
@NullMarked
package dev.rekindle.spring.autoconfigure;

import org.jspecify.annotations.NullMarked;

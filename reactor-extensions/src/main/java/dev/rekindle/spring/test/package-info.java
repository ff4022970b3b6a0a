/** A throw-away Redis for Spring Boot tests, and for running an application on a laptop. */
@NullMarked
package dev.rekindle.spring.test;

import org.jspecify.annotations.NullMarked;

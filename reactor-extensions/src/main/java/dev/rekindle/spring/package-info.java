/** What a Spring application sees of Rekindle. Needs Spring Boot. */
@NullMarked
package dev.rekindle.spring;

import org.jspecify.annotations.NullMarked;

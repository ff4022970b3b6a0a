package dev.rekindle.schedule;

/** Something that could happen next. Its name is the same whenever its seed is run. */
record Step(String name, Runnable action) {}

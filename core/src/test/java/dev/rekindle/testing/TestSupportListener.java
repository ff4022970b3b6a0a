package dev.rekindle.testing;

import org.junit.platform.launcher.LauncherSession;
import org.junit.platform.launcher.LauncherSessionListener;

/**
 * Makes the product's test support start the fixture's binary, which needs nothing installed. A
 * module names this class in its test resources, as a {@link LauncherSessionListener} service.
 */
public final class TestSupportListener implements LauncherSessionListener {
  @Override
  public void launcherSessionOpened(LauncherSession session) {
    Launcher.binary()
        .ifPresent(path -> System.setProperty("rekindle.test.redis-binary", path.toString()));
  }
}

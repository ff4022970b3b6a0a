package dev.rekindle.testing;

import org.junit.platform.launcher.LauncherSession;
import org.junit.platform.launcher.LauncherSessionListener;
import reactor.blockhound.BlockHound;

/**
 * Makes a blocking call on a non-blocking thread an error, in the whole test JVM. A module turns it
 * on by naming this class in its test resources, as a {@link LauncherSessionListener} service.
 */
public final class BlockHoundListener implements LauncherSessionListener {
  @Override
  public void launcherSessionOpened(LauncherSession session) {
    BlockHound.install(builder ->
        builder
            .allowBlockingCallsInside("java.lang.ClassLoader", "loadClass")
            // TLS reads /dev/urandom, which never waits.
            .allowBlockingCallsInside("sun.security.provider.NativePRNG$RandomIO", "implNextBytes")
            .allowBlockingCallsInside("org.slf4j.simple.SimpleLogger", "write"));
  }
}

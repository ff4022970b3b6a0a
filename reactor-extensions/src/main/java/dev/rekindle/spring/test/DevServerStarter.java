package dev.rekindle.spring.test;

import dev.rekindle.test.internal.ThrowawayServer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.ApplicationContextInitializer;
import org.springframework.context.ConfigurableApplicationContext;

/**
 * Starts a server with the application if {@code rekindle.dev-server} is true. Its time is real.
 */
final class DevServerStarter
    implements ApplicationContextInitializer<ConfigurableApplicationContext> {
  private static final Logger LOG = LoggerFactory.getLogger(DevServerStarter.class);

  @Override
  public void initialize(ConfigurableApplicationContext context) {
    if (context.getEnvironment().getProperty(Redirection.DEV_SERVER, Boolean.class, false)) {
      ThrowawayServer server = ThrowawayServer.start();
      Redirection.apply(context, "rekindleDevServer", server, server.host(), server.port());
      LOG.warn(
          "{} is on: using a throw-away Redis at {}, whose data ends with this application",
          Redirection.DEV_SERVER,
          server.uri());
    }
  }
}

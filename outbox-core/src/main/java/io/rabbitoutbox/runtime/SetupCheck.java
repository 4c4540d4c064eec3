package io.rabbitoutbox.runtime;

import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.SetupException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A first use of the database at start. A wrong set-up fails the start, but an outage is left to be waited out. */
public final class SetupCheck {
    private static final Logger LOG = LoggerFactory.getLogger("io.rabbitoutbox");

    private SetupCheck() {}

    public static void run(Runnable firstUse) {
        try {
            firstUse.run();
        } catch (SetupException e) {
            throw e;
        } catch (OutboxException e) {
            LOG.info("Starting without the database: {}", e.getMessage());
        }
    }
}

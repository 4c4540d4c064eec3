package io.rabbitoutbox.jdbc.schema;

import java.util.concurrent.ThreadLocalRandom;
import org.jdbi.v3.core.Handle;

/**
 * A number for one run of one database server, which statements include as <code>{server_run}</code>. A replica that is
 * promoted, or a server that recovers from a crash, can give out ids again that we have seen. A pool or a proxy can hide
 * that change, so each statement that relies on remembered ids checks this number itself.
 */
public final class ServerRun {
    private ServerRun() {}

    public static long read(Handle handle) {
        long run = current(handle);
        if (run == 0) {
            handle.createUpdate("server_run.start")
                    .bind("token", ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE / 2))
                    .execute();
            run = current(handle);
        }
        return run;
    }

    private static long current(Handle handle) {
        return handle.createQuery("server_run.read").mapTo(long.class).one();
    }
}

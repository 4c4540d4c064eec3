package io.rabbitoutbox.jdbc;

import java.util.concurrent.ThreadLocalRandom;

/**
 * A number for one run of one database server, which SQL has as the mark <code>{server}</code>. A replica that is
 * promoted, or a server that recovers from a crash, can give out ids again that we have seen. A pool or a proxy can hide
 * that change, so each statement that relies on remembered ids checks this number itself.
 */
final class ServerRun {
    private ServerRun() {}

    static long read(Session session) {
        long run = current(session);
        if (run == 0) {
            session.update("""
                    INSERT INTO outbox_server_run (id, token)
                    SELECT 1, CAST(:token AS bigint) WHERE NOT EXISTS (SELECT 1 FROM outbox_server_run)""")
                    .bind("token", ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE / 2))
                    .execute();
            run = current(session);
        }
        return run;
    }

    private static long current(Session session) {
        return session.query("SELECT {server}").read(Columns::number).get(0);
    }
}

package io.rabbitoutbox.example;

import io.rabbitoutbox.servers.Database;
import io.rabbitoutbox.servers.Fault;
import io.rabbitoutbox.servers.Servers;
import io.rabbitoutbox.servers.TcpProxy;

/** The outline of a test that docs/development.md quotes. It is only compiled. */
final class DevelopmentRecipe {
    private DevelopmentRecipe() {}

    @SuppressWarnings("UnusedVariable") // A real test would connect to the URL.
    static void outage() {
        try (Database database = Servers.postgres().newDatabase();
                TcpProxy proxy = TcpProxy.to(database.host(), database.port())) {
            String url = database.jdbcUrlVia(proxy.port());
            try (Fault outage = proxy.refuse()) {
                // The database is unreachable by that URL here.
            }
        }
    }
}

package io.rabbitoutbox.servers;

import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The shared servers, by their names on a command line. */
enum NamedServer {
    RABBIT,
    POSTGRES,
    MARIADB,
    MYSQL;

    static Optional<NamedServer> named(String name) {
        return Stream.of(values())
                .filter(server -> server.name().toLowerCase(Locale.ROOT).equals(name))
                .findFirst();
    }

    boolean canBeFound() {
        return switch (this) {
            case RABBIT -> Servers.RABBIT.canBeFound();
            case POSTGRES -> Servers.POSTGRES.canBeFound();
            case MARIADB -> Servers.MARIADB.canBeFound();
            case MYSQL -> Servers.MYSQL.canBeFound();
        };
    }

    /** Finds or starts the server, and returns the variables that lead another process to it. */
    Map<String, String> variables() {
        return switch (this) {
            case RABBIT -> {
                String uri = Servers.rabbit().uri();
                yield Map.of(Servers.RABBIT.variable(), uri, "OUTBOX_AMQP_URI", uri);
            }
            case POSTGRES ->
                Map.of(Servers.POSTGRES.variable(), Servers.postgres().adminUrl());
            case MARIADB -> Map.of(Servers.MARIADB.variable(), Servers.mariadb().adminUrl());
            case MYSQL -> Map.of(Servers.MYSQL.variable(), Servers.mysql().adminUrl());
        };
    }
}

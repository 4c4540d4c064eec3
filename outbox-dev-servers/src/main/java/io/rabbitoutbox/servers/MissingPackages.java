package io.rabbitoutbox.servers;

import java.nio.file.Files;
import java.nio.file.Path;

/**
 * {@code MissingPackages need=package...} prints the package of each need that is not met, one to a line. A need is a
 * server ({@code rabbit}, {@code postgres}, {@code mariadb} or {@code mysql}), met in any way that {@link Servers}
 * knows; or the name of a program; or an absolute path.
 */
public final class MissingPackages {
    private MissingPackages() {}

    /** Starts no server and installs nothing. */
    public static void main(String[] args) {
        for (String argument : args) {
            String[] parts = argument.split("=", 2);
            if (parts.length < 2) {
                throw new IllegalArgumentException("Expected need=package, but got " + argument);
            }
            if (!isMet(parts[0])) {
                System.out.println(parts[1]);
            }
        }
    }

    private static boolean isMet(String need) {
        if (need.startsWith("/")) {
            return Files.exists(Path.of(need));
        }
        return NamedServer.named(need)
                .map(NamedServer::canBeFound)
                .orElseGet(() -> Programs.find(need).isPresent());
    }
}

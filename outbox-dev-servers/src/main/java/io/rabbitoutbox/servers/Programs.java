package io.rabbitoutbox.servers;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds installed programs: on the PATH, else where Debian keeps servers. */
final class Programs {
    private static final Path RABBITMQ = Path.of("/usr/lib/rabbitmq/bin");
    private static final Path POSTGRESQL = Path.of("/usr/lib/postgresql");
    private static final List<Path> SYSTEM = List.of(Path.of("/usr/sbin"), Path.of("/usr/bin"));

    // Where scripts/newest-servers unpacks. Debian's stable release has no MySQL, so that one usually comes from here.
    private static final Path NEWEST =
            Path.of(System.getenv().getOrDefault("NEWEST_SERVERS_HOME", "/var/cache/newest-servers"), "bin");

    private Programs() {}

    static Optional<Path> find(String name) {
        Stream<Path> path = Stream.of(System.getenv().getOrDefault("PATH", "").split(File.pathSeparator))
                .filter(folder -> !folder.isEmpty())
                .map(Path::of);
        Stream<Path> newest = name.equals(DatabaseNode.MYSQL_PROGRAM) ? Stream.of(NEWEST) : Stream.empty();
        return Stream.of(path, SYSTEM.stream(), postgresFolders().stream(), newest)
                .flatMap(folders -> folders)
                .map(folder -> folder.resolve(name).toAbsolutePath())
                .filter(file -> Files.isRegularFile(file) && Files.isExecutable(file))
                .filter(file -> !isMariadbPosingAsMysql(file))
                .findFirst()
                .map(Programs::unwrapped);
    }

    static Path require(String name) {
        return find(name)
                .orElseThrow(() -> new IllegalStateException(
                        name + " is not installed. Put it on the PATH; on Debian, scripts/test installs it."));
    }

    /** MariaDB installs {@code mysqld} as a link to its own server. */
    private static boolean isMariadbPosingAsMysql(Path program) {
        return program.endsWith(DatabaseNode.MYSQL_PROGRAM)
                && Unchecked.get(program::toRealPath).endsWith(DatabaseNode.MARIADB_PROGRAM);
    }

    /** A distribution's RabbitMQ commands are wrappers that switch to the system server's user and folders. */
    private static Path unwrapped(Path program) {
        Path real = Unchecked.get(program::toRealPath);
        Path unwrapped = RABBITMQ.resolve(program.getFileName());
        boolean wrapper = real.startsWith(RABBITMQ) || SYSTEM.stream().anyMatch(real::startsWith);
        return wrapper && Files.isExecutable(unwrapped) ? unwrapped : program;
    }

    /** Newest version first. */
    private static List<Path> postgresFolders() {
        if (!Files.isDirectory(POSTGRESQL)) {
            return List.of();
        }
        return Unchecked.get(() -> {
            try (Stream<Path> versions = Files.list(POSTGRESQL)) {
                return versions.map(folder -> folder.getFileName().toString())
                        .filter(version -> version.matches("\\d+"))
                        .sorted(Comparator.<String>comparingInt(Integer::parseInt)
                                .reversed())
                        .map(version -> POSTGRESQL.resolve(version).resolve("bin"))
                        .toList();
            }
        });
    }
}

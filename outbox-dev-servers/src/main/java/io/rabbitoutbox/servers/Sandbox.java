package io.rabbitoutbox.servers;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.InputStream;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;

/** A temporary folder and the programs that run in it. Both go when it is closed or the JVM ends, by whatever means. */
final class Sandbox implements AutoCloseable {
    static final boolean ROOT = "root".equals(System.getProperty("user.name"));

    // Anything else, such as PGHOST or RABBITMQ_NODENAME, could point a program at another server.
    private static final Set<String> INHERITED_VARIABLES = Set.of("PATH", "LD_LIBRARY_PATH", "TZ");
    private static final List<String> AS_NOBODY =
            List.of("setpriv", "--reuid=nobody", "--regid=65534", "--clear-groups");

    private final Path folder;
    private final Path home;
    private final Path groups;
    private final Process sweeper;
    private final Map<String, String> environment = new HashMap<>();
    private final List<Supervised> programs = new ArrayList<>();
    private List<String> launcher = List.of();
    private boolean closed;

    private Sandbox(String name) {
        folder = Unchecked.get(() -> Files.createTempDirectory("outbox-" + name + "-"));
        home = folder.resolve("home");
        groups = folder.resolve("groups");
        sweeper = Unchecked.get(() -> new ProcessBuilder(script("sweep", folder.toString()))
                .redirectErrorStream(true)
                .redirectOutput(Redirect.DISCARD)
                .start());
        Unchecked.run(() -> Files.createDirectory(
                home, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------"))));
        environment.putAll(Map.of("HOME", home.toString(), "TMPDIR", home.toString(), "LANG", "C.UTF-8"));
    }

    /** Hands a new sandbox to {@code setUp}, and closes it if that fails. */
    static <T> T open(String name, Function<Sandbox, T> setUp) {
        Sandbox sandbox = new Sandbox(name);
        AtExit.close(sandbox);
        try {
            return setUp.apply(sandbox);
        } catch (RuntimeException e) {
            sandbox.close();
            throw e;
        }
    }

    /** For programs that refuse to run as root. */
    synchronized void dropRoot() {
        if (ROOT) {
            Unchecked.run(() -> {
                Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwx--x--x"));
                Files.setOwner(
                        home,
                        home.getFileSystem().getUserPrincipalLookupService().lookupPrincipalByName("nobody"));
            });
            launcher = AS_NOBODY;
        }
    }

    synchronized void setVariable(String name, Object value) {
        environment.put(name, value.toString());
    }

    Path home() {
        return home;
    }

    Path write(String name, String content) {
        return Unchecked.get(
                () -> Files.setOwner(Files.writeString(home.resolve(name), content), Files.getOwner(home)));
    }

    /** Runs a program to its end and returns its output, or throws with that output. */
    String run(Path program, List<String> arguments) {
        return start(program, arguments, "KILL").awaitSuccess();
    }

    /** Starts a program, which gets {@code lastSignal} when the sandbox goes. */
    synchronized Supervised start(Path program, List<String> arguments, String lastSignal) {
        if (closed) {
            throw new IllegalStateException("The server is closed");
        }
        List<String> command = script("supervise", lastSignal);
        command.addAll(launcher);
        command.add(program.toString());
        command.addAll(arguments);
        ProcessBuilder builder = new ProcessBuilder(command).directory(home.toFile());
        builder.environment().keySet().retainAll(INHERITED_VARIABLES);
        builder.environment().putAll(environment);
        String name = program.getFileName().toString();
        Supervised started = new Supervised(name, builder, folder.resolve(programs.size() + "-" + name + ".log"));
        programs.add(started);
        return started;
    }

    @Override
    public synchronized void close() {
        closed = true;
        programs.forEach(Supervised::abandon);
        Unchecked.run(() -> {
            sweeper.getOutputStream().close();
            sweeper.waitFor();
        });
        AtExit.forget(this);
    }

    private List<String> script(String name, String argument) {
        String text = Unchecked.get(() -> {
            try (InputStream in = Objects.requireNonNull(Sandbox.class.getResourceAsStream(name + ".bash"))) {
                return new String(in.readAllBytes(), UTF_8);
            }
        });
        return new ArrayList<>(List.of("bash", "-c", text, name, groups.toString(), argument));
    }
}

package io.rabbitoutbox.servers;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.util.List;

/**
 * {@code WithServers [rabbit] [postgres] [mariadb] [mysql] -- command...} finds or starts the named servers, runs the
 * command with their URLs in its environment, and exits with its status. The URLs are in the variables that
 * {@link Servers} reads, and the broker's is also in {@code OUTBOX_AMQP_URI}.
 */
public final class WithServers {
    private static final String USAGE = "Usage: WithServers [rabbit] [postgres] [mariadb] [mysql] -- command...";
    private static final int GRACE_SECONDS = 10;

    private WithServers() {}

    /** Exits with status 2 if the command could not be run. */
    public static void main(String[] args) throws InterruptedException {
        try {
            System.exit(run(List.of(args)));
        } catch (IllegalArgumentException | IllegalStateException | IOException e) {
            System.err.println(e.getMessage());
            System.exit(2);
        }
    }

    private static int run(List<String> args) throws IOException, InterruptedException {
        int separator = args.indexOf("--");
        if (separator < 0 || separator == args.size() - 1) {
            throw new IllegalArgumentException(USAGE);
        }
        List<NamedServer> servers = args.subList(0, separator).stream()
                .map(name -> NamedServer.named(name).orElseThrow(() -> new IllegalArgumentException(USAGE)))
                .toList();
        ProcessBuilder builder = new ProcessBuilder(args.subList(separator + 1, args.size())).inheritIO();
        servers.forEach(server -> builder.environment().putAll(server.variables()));

        Process command = builder.start();
        // No hook runs after SIGKILL, but this shell's input ends.
        Process guard = new ProcessBuilder("sh", "-c", "read -r _ || kill " + command.pid())
                .redirectError(Redirect.DISCARD)
                .start();
        // Registered after the servers, so the command ends while they still answer.
        AtExit.close(() -> {
            command.destroy();
            if (!command.waitFor(GRACE_SECONDS, SECONDS)) {
                command.destroyForcibly().waitFor();
            }
            guard.toHandle().destroyForcibly();
            guard.waitFor();
        });
        return command.waitFor();
    }
}

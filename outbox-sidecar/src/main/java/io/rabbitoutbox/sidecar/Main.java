package io.rabbitoutbox.sidecar;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rabbitoutbox.sidecar.cli.Cli;
import java.io.OutputStreamWriter;
import java.io.PrintWriter;
import java.util.logging.LogManager;

/** The entry point of the jar. */
public final class Main {
    private Main() {}

    /** Runs a command, and exits with its status. */
    public static void main(String[] args) {
        // PostgreSQL's driver logs a URL that it cannot parse, with its password.
        LogManager.getLogManager().reset();
        System.exit(Cli.execute(
                args,
                System.getenv(),
                new PrintWriter(new OutputStreamWriter(System.out, UTF_8), true),
                new PrintWriter(new OutputStreamWriter(System.err, UTF_8), true)));
    }
}

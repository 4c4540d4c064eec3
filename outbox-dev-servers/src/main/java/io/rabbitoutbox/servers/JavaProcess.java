package io.rabbitoutbox.servers;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;

/** Another JVM on this one's class path, for a test to kill or freeze. It ends with this one, even while frozen. */
public final class JavaProcess implements AutoCloseable {
    private final Sandbox sandbox;
    private final Supervised program;

    private JavaProcess(Sandbox sandbox, Supervised program) {
        this.sandbox = sandbox;
        this.program = program;
    }

    /** Starts a main class in a temporary folder, with these JVM options and environment variables. */
    public static JavaProcess start(Class<?> main, List<String> options, Map<String, String> variables) {
        List<String> arguments = new ArrayList<>(options);
        arguments.add(main.getName());
        return Sandbox.open("java", sandbox -> {
            variables.forEach(sandbox::setVariable);
            sandbox.setVariable("CLASSPATH", System.getProperty("java.class.path"));
            Path java = Path.of(System.getProperty("java.home"), "bin", "java");
            return new JavaProcess(sandbox, sandbox.start(java, arguments, "KILL"));
        });
    }

    /** Its exit status, or nothing while it runs. */
    public OptionalInt exitStatus() {
        return program.exitStatus();
    }

    /** What it has written to standard output and error. */
    public String output() {
        return program.output();
    }

    /** Stops it with SIGSTOP until healed. */
    public Fault freeze() {
        program.signal("STOP");
        return () -> program.signal("CONT");
    }

    /** Ends it with SIGKILL, and waits for that. */
    @Override
    public void close() {
        sandbox.close();
    }
}

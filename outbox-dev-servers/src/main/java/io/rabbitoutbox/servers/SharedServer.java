package io.rabbitoutbox.servers;

import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Finds one kind of server on first use: by URL, else from installed binaries, else in Docker. */
final class SharedServer<A> {
    private final String variable;
    private final String program;
    private final Function<String, A> fromUrl;
    private final Supplier<A> fromBinaries;
    private final Supplier<A> inDocker;
    private @Nullable A address;
    private @Nullable RuntimeException failure;

    SharedServer(
            String variable,
            String program,
            Function<String, A> fromUrl,
            Supplier<A> fromBinaries,
            Supplier<A> inDocker) {
        this.variable = variable;
        this.program = program;
        this.fromUrl = fromUrl;
        this.fromBinaries = fromBinaries;
        this.inDocker = inDocker;
    }

    String variable() {
        return variable;
    }

    boolean canBeFound() {
        return source() != null;
    }

    /** A failure is remembered, so that every later test does not wait for it again. */
    synchronized A address() {
        if (address == null && failure == null) {
            try {
                address = find();
            } catch (RuntimeException e) {
                failure = e;
            }
        }
        if (address == null) {
            throw new IllegalStateException("No server for " + variable + ": " + failure, failure);
        }
        return address;
    }

    private A find() {
        Supplier<A> source = source();
        if (source == null) {
            throw new IllegalStateException("Set that variable, install " + program + ", or start Docker");
        }
        return source.get();
    }

    private @Nullable Supplier<A> source() {
        String url = System.getenv(variable);
        if (url != null && !url.isBlank()) {
            return () -> fromUrl.apply(url);
        }
        if (Programs.find(program).isPresent()) {
            return fromBinaries;
        }
        return Containers.dockerAnswers() ? inDocker : null;
    }
}

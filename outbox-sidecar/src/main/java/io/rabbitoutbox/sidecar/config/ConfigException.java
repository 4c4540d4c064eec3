package io.rabbitoutbox.sidecar.config;

import java.util.Collection;

/** Every mistake in a configuration, one to a line. */
public final class ConfigException extends RuntimeException {
    private static final long serialVersionUID = 1;

    ConfigException(Collection<String> mistakes) {
        super("The configuration has " + (mistakes.size() == 1 ? "a mistake" : mistakes.size() + " mistakes") + ":\n  "
                + String.join("\n  ", mistakes));
    }
}

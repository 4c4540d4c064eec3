package io.rabbitoutbox.sidecar.cli;

import io.rabbitoutbox.sidecar.cli.options.Invocation;

/** A command. It throws IllegalArgumentException for wrong usage. */
interface Action {
    /** Returns the exit status. */
    int execute(Invocation call);
}

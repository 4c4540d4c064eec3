package io.rabbitoutbox.sidecar.cli;

/** A command. It throws IllegalArgumentException for wrong usage. */
interface Action {
    /** Returns the exit status. */
    int execute(Invocation call);
}

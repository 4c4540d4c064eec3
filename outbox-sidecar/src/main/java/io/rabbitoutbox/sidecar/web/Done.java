package io.rabbitoutbox.sidecar.web;

/**
 * What a change did.
 *
 * @param tooOld the messages that a replay left, because their inbox may have forgotten them
 */
record Done(long count, long tooOld) {
    Done(long count) {
        this(count, 0);
    }

    static Done one(boolean changed) {
        return new Done(changed ? 1 : 0);
    }
}

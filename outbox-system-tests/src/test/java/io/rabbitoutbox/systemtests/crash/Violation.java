package io.rabbitoutbox.systemtests.crash;

/** One way in which a run broke a promise. */
record Violation(Kind kind, String detail) {
    enum Kind {
        /** Committed, but neither handled nor parked. */
        LOST,
        /** Seen although it was rolled back or never written, or left an effect although its handler failed. */
        PHANTOM,
        REPEATED,
        REORDERED,
        WRONGLY_PARKED,
        STUCK,
        /** Work was due and nothing moved for 30 s, but health named no problem. */
        UNREPORTED_STALL,
        /** No fault fired or no message was committed, so the run shows nothing. */
        INCONCLUSIVE,
        /** A process ended by itself, or the run could not go on. */
        BROKE_DOWN,
        SLOW_TO_RESUME,
        LEAK
    }
}

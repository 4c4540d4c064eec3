package io.rabbitoutbox.topology;

/** What becomes of a message that matches no binding of its exchange. */
public enum Unroutable {
    /**
     * An alternate exchange takes it, and the relay that declares the exchange parks it. Later messages of its ordering
     * key go on without it.
     */
    CAPTURE,
    /** The relay sends it again after each of its retry delays and then parks it. It holds back its ordering key. */
    RETRY,
    /** The relay that declares the exchange drops it and counts it. For events that need no listener. */
    DISCARD
}

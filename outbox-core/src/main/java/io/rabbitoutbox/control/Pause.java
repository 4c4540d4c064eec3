package io.rabbitoutbox.control;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** An operator's pause of a subscription or of the relay. */
public interface Pause {
    /** When it began. */
    Instant since();

    /** Who paused it. */
    String who();

    /** Why, if they said so. */
    @Nullable
    String reason();
}

package io.rabbitoutbox.parking;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** Parked messages of one cause, subscription and exchange whose errors start alike, apart from numbers and ids. */
public interface ParkedGroup {
    /** Why they were parked. */
    ParkCause cause();

    /** The subscription that parked them, or null if a relay did. */
    @Nullable
    String subscription();

    /** The exchange that their producers named. */
    String exchange();

    /** What their errors have in common, for {@link ParkedFilter#withErrorPattern}. */
    String pattern();

    /** The first line of one of their errors. It can quote a payload. */
    String example();

    /** How many they are. */
    long count();

    /** The highest row number among them, for {@link ParkedFilter#upTo}. */
    long lastId();

    /** When the latest was parked. */
    Instant lastParkedAt();
}

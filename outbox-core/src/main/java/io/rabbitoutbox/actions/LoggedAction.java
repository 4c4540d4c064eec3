package io.rabbitoutbox.actions;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** One call by an operator, however many messages it covered. It holds no payload and no header value. */
public interface LoggedAction {
    /** Its number in the log. Later actions have higher ones. */
    long id();

    /** When it began, by the database's clock. */
    Instant at();

    /** Who did it. */
    String actor();

    /** Why, if they said. */
    @Nullable
    String reason();

    /** What was done. */
    ActionKind kind();

    /** What it was done to, in words: a filter, a message or a subscription. */
    String subject();

    /** How many messages it changed. For bulk work that runs or was stopped, that is as far as it has got. */
    long messages();
}

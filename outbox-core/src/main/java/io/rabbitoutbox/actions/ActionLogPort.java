package io.rabbitoutbox.actions;

import java.util.List;

/** What {@link ActionLog} needs from a store. Applications do not use it. */
public interface ActionLogPort {
    /** The actions with ids below the given one, newest first. */
    List<LoggedAction> list(long beforeId, int limit);
}

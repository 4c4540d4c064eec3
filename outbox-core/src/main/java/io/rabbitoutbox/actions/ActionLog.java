package io.rabbitoutbox.actions;

import io.rabbitoutbox.Store;
import io.rabbitoutbox.validation.Problems;
import java.util.List;

/**
 * Reads the log of operators' actions. It is thread-safe and needs only the database.
 *
 * <p>An action is logged in the transaction that carries it out, so the log has it if, and only if, it took effect. One that changed
 * nothing is left out. Entries are deleted after the store's {@code actionRetention}.
 */
public final class ActionLog {
    private final ActionLogPort store;

    private ActionLog(ActionLogPort store) {
        this.store = store;
    }

    /** The log of a store. */
    public static ActionLog of(Store store) {
        return new ActionLog(store.port(ActionLogPort.class));
    }

    /** The latest actions, newest first. */
    public List<LoggedAction> list(int limit) {
        return list(Long.MAX_VALUE, limit);
    }

    /** The actions before the one with the given {@linkplain LoggedAction#id number}, newest first. */
    public List<LoggedAction> list(long beforeId, int limit) {
        new Problems("ActionLog").checkRange("limit", limit, 1, 10_000).throwIfAny();
        return store.list(beforeId, limit);
    }
}

package io.rabbitoutbox.monitor;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.Outbox;
import io.rabbitoutbox.Store;
import io.rabbitoutbox.actions.Actor;

/**
 * Cancels {@linkplain Monitor#scheduled scheduled messages} for an operator, and logs that. A service that cancels as
 * part of its own work calls {@link Outbox#cancel}, which logs nothing. It is thread-safe and needs only the database.
 */
public final class Schedule {
    /** The {@linkplain Store#port port} that does the work. Applications do not use it. */
    public interface Port {
        /** See {@link Schedule#cancel}. */
        boolean cancel(String messageId, Actor actor);
    }

    private final Port store;
    private final Actor actor;

    private Schedule(Port store, Actor actor) {
        this.store = store;
        this.actor = actor;
    }

    /** The scheduled messages of a store. */
    public static Schedule of(Store store) {
        return new Schedule(store.port(Port.class), Actor.systemUser());
    }

    /** A view whose actions are logged under this actor. */
    public Schedule by(Actor actor) {
        return new Schedule(store, requireNonNull(actor, "actor"));
    }

    /** Cancels the scheduled messages with this id, and says whether they will never be published. */
    public boolean cancel(String messageId) {
        return store.cancel(requireNonNull(messageId, "messageId"), actor);
    }
}

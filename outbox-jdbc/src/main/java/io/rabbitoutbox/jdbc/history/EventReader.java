package io.rabbitoutbox.jdbc.history;

import static io.rabbitoutbox.jdbc.sql.Columns.byName;
import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.actions.ActionKind;
import io.rabbitoutbox.actions.LoggedAction;
import io.rabbitoutbox.jdbc.history.JdbcLookup.Table;
import io.rabbitoutbox.jdbc.sql.Columns;
import io.rabbitoutbox.jdbc.sql.Lists;
import io.rabbitoutbox.lookup.LookupPort.Event;
import io.rabbitoutbox.lookup.LookupPort.Names;
import io.rabbitoutbox.lookup.TraceEvent.Kind;
import io.rabbitoutbox.parking.ParkCause;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;

/** Turns the rows that one look-up has found into events. */
final class EventReader {
    /** A discard writes its inbox row within this time of its log. The statement history.discarded allows for it too. */
    private static final Duration DISCARD_TIME = Duration.ofMinutes(1);

    /** An event while it is being read. */
    private final class Draft {
        final Kind kind;
        final @Nullable Instant at;
        final Names message;

        @Nullable
        String subscription;

        int attempts;

        @Nullable
        String error;

        @Nullable
        ParkCause cause;

        @Nullable
        Instant dueAt;

        @Nullable
        String behind;

        @Nullable
        Long parkedId;

        @Nullable
        LoggedAction action;

        Draft(Kind kind, @Nullable Instant at, Names message) {
            this.kind = kind;
            this.at = at;
            this.message = message;
        }

        Draft(Kind kind, String timeColumn, Columns row) throws SQLException {
            this(kind, row.time(timeColumn), names(row));
        }

        Draft withFailure(Columns row) throws SQLException {
            subscription = row.optionalText("subscription");
            attempts = row.integer("attempts");
            error = row.optionalText("error");
            return this;
        }

        Event event() {
            return new Event(
                    outbox, at, kind, message, subscription, attempts, error, cause, dueAt, behind, parkedId, action);
        }
    }

    private final String outbox;
    private final List<Draft> discards = new ArrayList<>();

    EventReader(String outbox) {
        this.outbox = outbox;
    }

    List<Event> read(Handle handle, Table table, List<Long> ids) {
        Columns.Reader<List<Draft>> reader = switch (table) {
            case MESSAGE -> this::inOutbox;
            case SENT_MESSAGE ->
                row -> List.of(new Draft(Kind.ENQUEUED, "created_at", row), new Draft(Kind.SENT, "sent_at", row));
            case HELD_MESSAGE -> row -> List.of(waiting(row));
            case PARKED ->
                row -> {
                    Draft parked = parked(row);
                    parked.parkedId = row.number("id");
                    return List.of(parked);
                };
            case MESSAGE_LOG -> this::logged;
        };
        return Lists.read(ids, () -> handle.createQuery("lookup.read_" + table.suffix()), reader).stream()
                .flatMap(List::stream)
                .map(Draft::event)
                .toList();
    }

    /** Call it after the log of these ids has been read, which tells a discard's inbox row from a handler's. */
    List<Event> handled(Handle handle, String subscription, List<String> ids) {
        return Lists.bind(handle.createQuery("lookup.handled"), ids)
                .bind("subscription", subscription)
                .map(byName(row -> {
                    Names id = new Names(row.text("message_id"), null, null, null, null, null);
                    Draft handled = new Draft(Kind.HANDLED, row.optionalTime("handled_at"), id);
                    handled.subscription = subscription;
                    return handled;
                }))
                .list()
                .stream()
                .filter(handled -> discards.stream().noneMatch(discard -> wrote(discard, handled)))
                .map(Draft::event)
                .toList();
    }

    private static boolean wrote(Draft discard, Draft inboxRow) {
        Instant start = requireNonNull(discard.at);
        return requireNonNull(inboxRow.subscription).equals(discard.subscription)
                && requireNonNull(inboxRow.message.messageId()).equals(discard.message.messageId())
                && inboxRow.at != null
                && !inboxRow.at.isBefore(start)
                && inboxRow.at.isBefore(start.plus(DISCARD_TIME));
    }

    private List<Draft> inOutbox(Columns row) throws SQLException {
        if (row.optionalTime("deliver_at") == null) {
            return List.of(new Draft(Kind.ENQUEUED, "created_at", row), waiting(row));
        }
        Draft scheduled = new Draft(Kind.SCHEDULED, "created_at", row);
        scheduled.dueAt = row.time("deliver_at");
        return List.of(scheduled);
    }

    private Draft waiting(Columns row) throws SQLException {
        Draft waiting = new Draft(Kind.WAITING, "db_time", row).withFailure(row);
        waiting.dueAt = row.optionalTime("due_at");
        if (row.number("parked_head") != 0) {
            waiting.parkedId = row.number("parked_head");
            waiting.behind = row.optionalText("parked_message_id");
        } else if (row.number("first_id") != 0 && row.number("first_id") != row.number("id")) {
            waiting.behind = row.optionalText("first_message_id");
        }
        return waiting;
    }

    private Draft parked(Columns row) throws SQLException {
        Draft parked = new Draft(Kind.PARKED, "parked_at", row).withFailure(row);
        parked.cause = ParkCause.valueOf(row.text("cause"));
        return parked;
    }

    private List<Draft> logged(Columns row) throws SQLException {
        String what = row.text("what");
        Kind kind = what.equals(Kind.FAILED.name()) ? Kind.FAILED : kindOf(ActionKind.valueOf(what));
        Draft logged = new Draft(kind, "happened_at", row);
        logged.subscription = row.optionalText("subscription");
        logged.dueAt = row.optionalTime("due_at");
        logged.action = row.optionalText("actor") == null ? null : JdbcActionLog.read(row);
        switch (kind) {
            case FAILED -> logged.withFailure(row);
            case MENDED -> logged.parkedId = row.number("parked_id");
            case DISCARDED -> discards.add(logged);
            default -> {}
        }
        return row.optionalTime("parked_at") == null ? List.of(logged) : List.of(parked(row), logged);
    }

    private static Kind kindOf(ActionKind action) {
        return switch (action) {
            case REPLAY -> Kind.REPLAYED;
            case MEND -> Kind.MENDED;
            case DISCARD -> Kind.DISCARDED;
            case CANCEL -> Kind.CANCELLED;
            case RESEND -> Kind.RESENT;
            default -> throw new IllegalStateException(action + " is not done to single messages");
        };
    }

    private static Names names(Columns row) throws SQLException {
        return new Names(
                row.optionalText("message_id"),
                row.text("exchange"),
                row.text("routing_key"),
                row.optionalText("ordering_key"),
                JsonTexts.read(row.optionalText("correlation_id")),
                JsonTexts.read(row.optionalText("causation_id")));
    }
}

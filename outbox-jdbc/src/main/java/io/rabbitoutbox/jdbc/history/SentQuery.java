package io.rabbitoutbox.jdbc.history;

import io.rabbitoutbox.jdbc.sql.Dialect;
import io.rabbitoutbox.jdbc.sql.Lists;
import io.rabbitoutbox.sent.SentPort.Field;
import io.rabbitoutbox.text.Text;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.statement.Query;

/** Turns a filter into conditions on the kept messages. Every value is bound, never written into the text. */
record SentQuery(Map<Field, Object> filter) {
    /** Whether an index finds the matching rows, so that the others need not be read. */
    boolean isIndexed() {
        return filter.containsKey(Field.MESSAGE_ID) || filter.containsKey(Field.ORDERING_KEY);
    }

    /** A statement with its filter filled in, which calls the table m. */
    Query on(Handle handle, String statement) {
        Query query = handle.createQuery(statement);
        StringJoiner conditions = new StringJoiner(" AND ").add("1 = 1");
        filter.forEach((field, value) -> {
            conditions.add(condition(field));
            switch (field) {
                case SINCE, BEFORE -> query.bind(field.name(), (Instant) value);
                case UP_TO -> query.bind(field.name(), value);
                case EXCHANGE -> query.bind(field.name(), Text.storable((String) value, Integer.MAX_VALUE));
                case MESSAGE_ID, ORDERING_KEY -> query.bind(field.name(), Text.key((String) value));
                case TYPES ->
                    Lists.bind(
                            query,
                            JsonTexts.withForms(((List<?>) value)
                                    .stream().map(String::valueOf).toList()));
            }
        });
        String index = filter.containsKey(Field.MESSAGE_ID)
                ? "{index outbox_sent_message_id}"
                : isIndexed() ? "{index outbox_sent_message_key}" : "{primary}";
        // The index of message ids gives no order, and PostgreSQL would read the whole table by id rather than sort.
        String order = filter.containsKey(Field.MESSAGE_ID) ? "m.id + 0" : "m.id";
        var statements = Dialect.of(handle).statements();
        // Jdbi fills in defined text only once, and on MySQL the list of types is such a text too.
        return query.define("index", statements.render(index))
                .define("order", order)
                .define(
                        "filter",
                        statements
                                .render(conditions.toString())
                                .replace(
                                        "<list>",
                                        String.valueOf(query.getContext().getAttribute("list"))));
    }

    /** The filter in words, for the log. */
    String describe() {
        StringJoiner words = new StringJoiner(", ", "kept messages: ", "").setEmptyValue("all kept messages");
        filter.forEach((field, value) ->
                words.add(field.name().toLowerCase(Locale.ROOT).replace('_', ' ') + " "
                        + (value instanceof String text ? Text.quote(text) : Text.line(value.toString()))));
        return words.toString();
    }

    private static String condition(Field field) {
        return switch (field) {
            case SINCE -> "m.sent_at >= :SINCE";
            case BEFORE -> "m.sent_at < :BEFORE";
            case UP_TO -> "m.id <= :UP_TO";
            case TYPES -> "(m.routing_key {in_list} OR {message_type} {in_list})";
            case MESSAGE_ID, ORDERING_KEY, EXCHANGE ->
                "m." + field.name().toLowerCase(Locale.ROOT) + " = {exactly :" + field.name() + "}";
        };
    }
}

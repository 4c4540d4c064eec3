package io.rabbitoutbox.jdbc.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rabbitoutbox.jdbc.sql.Dialect;
import io.rabbitoutbox.jdbc.sql.Lists;
import io.rabbitoutbox.parking.Conditions;
import io.rabbitoutbox.text.Text;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;
import org.jdbi.v3.core.statement.Query;

/** Turns a filter into conditions on the parking table. Every value is bound, never written into the text. */
public final class ParkedQuery {
    private ParkedQuery() {}

    /** Fills in the filter of a query, which calls the parking table m. */
    public static Query filtered(Query query, Dialect dialect, Conditions filter) {
        StringJoiner conditions = new StringJoiner(" AND ").add("1 = 1");
        filter.values().forEach((field, value) -> {
            conditions.add(dialect.statements().render(condition(field)));
            if (value instanceof List<?> ids) {
                Lists.bind(query, ids);
            } else {
                query.bind(field.name(), parameter(field, value));
            }
            if (field == Conditions.Field.TEXT) {
                query.bind("TEXT_BYTES", value.toString().getBytes(UTF_8));
            }
        });
        // Jdbi fills in defined text only once, and on MySQL the list of ids is such a text too.
        return query.define(
                "filter",
                conditions
                        .toString()
                        .replace("<list>", String.valueOf(query.getContext().getAttribute("list"))));
    }

    /** The filter in words, for the log. A text from an error can quote a payload, so it is left out. */
    static String describe(Conditions filter) {
        StringJoiner words = new StringJoiner(", ", "parked messages: ", "").setEmptyValue("all parked messages");
        filter.values()
                .forEach((field, value) -> words.add(
                        switch (field) {
                            case IDS -> "rows " + Text.storable(value.toString(), 200);
                            case UP_TO -> "up to row " + value;
                            case ERROR -> "a text in the error";
                            case TEXT -> "a text that they contain";
                            case ERROR_PATTERN -> "one group of errors";
                            default ->
                                field.name().toLowerCase(Locale.ROOT).replace('_', ' ') + " "
                                        + (value instanceof Duration age ? Text.of(age) : Text.quote(value.toString()));
                        }));
        return words.toString();
    }

    private static String condition(Conditions.Field field) {
        return switch (field) {
            case IDS -> "m.id {in_list}";
            case UP_TO -> "m.id <= :UP_TO";
            case CAUSE, SUBSCRIPTION, EXCHANGE, ROUTING_KEY, MESSAGE_ID, ORDERING_KEY ->
                "m." + field.name().toLowerCase(Locale.ROOT) + " = {exactly :" + field.name() + "}";
            case ERROR -> "POSITION(LOWER({as_text :ERROR}) IN LOWER(m.error)) > 0";
            case TEXT -> "{contains_text}";
            case ERROR_PATTERN -> "{error_pattern} = {as_text :ERROR_PATTERN}";
            case OLDER_THAN -> "m.parked_at <= {now_plus :OLDER_THAN}";
            case NEWER_THAN -> "m.parked_at > {now_plus :NEWER_THAN}";
        };
    }

    private static Object parameter(Conditions.Field field, Object value) {
        return switch (field) {
            case UP_TO -> value;
            case OLDER_THAN, NEWER_THAN -> ((Duration) value).negated();
            case MESSAGE_ID, ORDERING_KEY -> Text.key((String) value);
            default -> Text.storable(value.toString(), Integer.MAX_VALUE);
        };
    }
}

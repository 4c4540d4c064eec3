package io.rabbitoutbox.jdbc.sql;

import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The names of one store's tables. SQL is written with the default names, and this rewrites them. */
public record Tables(@Nullable String schema, String prefix) {
    public static final String DEFAULT_PREFIX = "outbox_";

    private static final Pattern NAME = Pattern.compile("\\b" + DEFAULT_PREFIX + "(\\w+)");

    /** The tables that the login must be able to read and write, without the prefix. */
    public static final Map<String, String> A_COLUMN_OF_EACH = Map.ofEntries(
            Map.entry("message", "hold_id"),
            Map.entry("key", "used_at"),
            Map.entry("relay_hold", "attempts"),
            Map.entry("relay", "connected"),
            Map.entry("lease", "epoch"),
            Map.entry("inbox", "expires_at"),
            Map.entry("suspect", "starts"),
            Map.entry("subscription", "prefetch"),
            Map.entry("subscriber", "host"),
            Map.entry("pause", "reason"),
            Map.entry("subscription_hold", "attempts"),
            Map.entry("held_message", "hold_id"),
            Map.entry("parked", "attempts"),
            Map.entry("action_log", "messages"),
            Map.entry("message_log", "attempts"),
            Map.entry("original_message", "expires_at"),
            Map.entry("sent_message", "expires_at"),
            Map.entry("format", "version"));

    /** The other objects whose names take the schema. */
    private static final Set<String> QUALIFIED =
            Set.of("server_run", "prepare_message", "before_insert", "after_insert");

    /** The tables as a message names them. */
    public String pattern() {
        return (schema == null ? "" : schema + ".") + prefix + "*";
    }

    public String label() {
        String table = prefix.replaceFirst("_+$", "");
        return schema == null ? table : schema + "." + table;
    }

    String rename(String sql, UnaryOperator<String> quote) {
        String qualifier = schema == null ? "" : quote.apply(schema) + ".";
        return NAME.matcher(sql)
                .replaceAll(name -> (A_COLUMN_OF_EACH.containsKey(name.group(1)) || QUALIFIED.contains(name.group(1))
                                ? qualifier
                                : "")
                        + prefix
                        + name.group(1));
    }
}

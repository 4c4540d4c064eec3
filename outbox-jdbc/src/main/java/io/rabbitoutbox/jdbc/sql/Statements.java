package io.rabbitoutbox.jdbc.sql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.spi.store.RelayStore;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The named statements for one database and one store's tables. common.sql describes the format of their files. */
public final class Statements {
    private static final List<String> SHARED_FILES =
            List.of("common", "schema", "outbox", "inbox", "admin", "history", "lookup", "control");
    private static final Pattern NAME = Pattern.compile("(?m)^-- name: ");
    private static final Pattern INCLUDE = Pattern.compile("\\{([a-z][^{}]*)}");
    private static final String REPEAT = "/*repeat";
    private static final String END = "/*end*/";

    private final Map<String, String> templates = new ConcurrentHashMap<>();
    private final Map<String, String> rendered = new ConcurrentHashMap<>();
    private final UnaryOperator<String> renameTables;

    Statements(String database, UnaryOperator<String> renameTables) {
        this.renameTables = renameTables;
        SHARED_FILES.forEach(this::load);
        load(database);
        define("inline_bytes", String.valueOf(RelayStore.INLINE_BYTES));
        define("idle_seconds", String.valueOf(Dialect.IDLE_SECONDS));
    }

    /** Reads a resource, whose path starts at the folder of JdbcStore. */
    public static String resource(String path) {
        try (InputStream in = Statements.class.getResourceAsStream("/io/rabbitoutbox/jdbc/" + path)) {
            return new String(requireNonNull(in, path).readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Whether this database has the statement. Some exist only where a database needs or allows them. */
    public boolean has(String name) {
        return templates.containsKey(name);
    }

    /**
     * The SQL with this name, which an argument may follow after a space. Names start in lower case, and any other text
     * is taken to be finished SQL already.
     */
    public String get(String name) {
        return Character.isLowerCase(name.charAt(0))
                ? rendered.computeIfAbsent(name, key -> render("{" + key + "}"))
                : name;
    }

    /** Fills in what a text includes by name, and gives its tables this store's names. */
    public String render(String text) {
        return renameTables.apply(expand(text));
    }

    static boolean hasRepeatedPart(String sql) {
        return sql.contains(REPEAT);
    }

    static String repeat(String sql, int times) {
        int start = sql.indexOf(REPEAT);
        int part = sql.indexOf("*/", start) + 2;
        int end = sql.indexOf(END, part);
        String separator = sql.substring(start + REPEAT.length(), part - 2);
        return sql.substring(0, start)
                + String.join(
                        separator.isEmpty() ? "," : separator, Collections.nCopies(times, sql.substring(part, end)))
                + sql.substring(end + END.length());
    }

    /** Whether the first result of this SQL is only that of PostgreSQL's planner settings. */
    static boolean startsWithSettings(String sql) {
        return sql.startsWith("SELECT set_config(");
    }

    Set<String> names() {
        return new TreeSet<>(templates.keySet());
    }

    /** Call it before any statement that includes the name is used. */
    void define(String name, String sql) {
        templates.put(name, sql);
    }

    private void load(String file) {
        // What comes before the first name is a comment on the whole file.
        NAME.splitAsStream(resource("sql/" + file + ".sql")).skip(1).forEach(block -> {
            List<String> lines =
                    block.lines().filter(line -> !line.startsWith("--")).toList();
            define(
                    lines.get(0),
                    String.join("\n", lines.subList(1, lines.size())).strip().replaceFirst(";$", ""));
        });
    }

    private String expand(String text) {
        return INCLUDE.matcher(text).replaceAll(include -> {
            String[] call = include.group(1).split(" ", 2);
            String template = requireNonNull(templates.get(call[0]), call[0]);
            return Matcher.quoteReplacement(expand(call.length == 1 ? template : template.replace("$1", call[1])));
        });
    }
}

package io.rabbitoutbox.runtime;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.text.Text;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Describes failures. Other people's exception messages can quote payloads, so they are stored but never logged. */
public final class Errors {
    private static final int MAX_CAUSES = 20;

    private Errors() {}

    /** The failure and its causes, outermost first. Bounded, because causes can form a cycle. */
    public static List<Throwable> chain(Throwable failure) {
        return Stream.iterate(failure, Objects::nonNull, Errors::causeOf)
                .limit(MAX_CAUSES)
                .toList();
    }

    /** When a JTA commit fails, Narayana has the database's error among the suppressed ones. */
    private static @Nullable Throwable causeOf(Throwable failure) {
        boolean isHidden = failure.getCause() == null
                && failure.getClass().getName().equals("jakarta.transaction.RollbackException")
                && failure.getSuppressed().length > 0;
        return isHidden ? failure.getSuppressed()[0] : failure.getCause();
    }

    /** For the parking table: each cause with its message and its innermost frames. */
    public static String describe(Throwable failure) {
        StringJoiner text = new StringJoiner("\nCaused by: ");
        for (Throwable cause : chain(failure)) {
            text.add(Text.storable(textOf(cause), 1000)
                    + Stream.of(cause.getStackTrace())
                            .limit(6)
                            .map(frame -> "\n\tat " + frame)
                            .collect(Collectors.joining()));
        }
        return text.toString();
    }

    /** For logs and health: our own message, or only the type of a foreign exception. */
    public static String summary(Throwable failure) {
        return failure instanceof OutboxException ? String.valueOf(failure.getMessage()) : typeOf(failure);
    }

    /** For logs: the types and stack traces of the failure and its causes, without their messages. */
    public static Throwable redacted(Throwable failure) {
        return copy(failure, Errors::summary);
    }

    /** Like {@link #redacted}, with the messages, for a user who has asked for them. */
    public static Throwable withTexts(Throwable failure) {
        return copy(failure, cause -> Text.line(Text.storable(textOf(cause), 1000)));
    }

    private static Throwable copy(Throwable failure, Function<Throwable, String> text) {
        List<Throwable> chain = chain(failure);
        Throwable copy = null;
        for (int i = chain.size() - 1; i >= 0; i--) {
            copy = new Redacted(text.apply(chain.get(i)), copy);
            copy.setStackTrace(chain.get(i).getStackTrace());
        }
        return requireNonNull(copy);
    }

    /** An exception's own methods are someone else's code too. */
    private static String textOf(Throwable failure) {
        try {
            return String.valueOf(failure.toString());
        } catch (RuntimeException | StackOverflowError e) {
            return typeOf(failure);
        }
    }

    private static String typeOf(Throwable failure) {
        String state = failure instanceof SQLException sql ? " (SQLSTATE " + sql.getSQLState() + ")" : "";
        return failure.getClass().getName() + state;
    }

    private static final class Redacted extends Exception {
        private static final long serialVersionUID = 1;

        Redacted(String summary, @Nullable Throwable cause) {
            super(summary, cause);
        }
    }
}

package io.rabbitoutbox;

/**
 * A failure that waiting will not cure, such as a missing migration, a refused login or a queue that exists with other
 * arguments. Its message is the problem and then the remedy. A framework can give its own remedy for a {@link #code}.
 */
public final class SetupException extends OutboxException {
    private static final long serialVersionUID = 1;

    /** What is wrong. Later releases may add codes. */
    public enum Code {
        /** The tables do not exist. */
        TABLES_MISSING,
        /** The tables lack a migration. */
        TABLES_OUTDATED,
        /** The tables are of a later format. */
        TABLES_TOO_NEW,
        /** The database's product, version or settings cannot keep the guarantees. */
        DATABASE_UNSUPPORTED,
        /** The database refused the login or a privilege. */
        DATABASE_REFUSED,
        /** The broker refused the login, or its certificate was not accepted. */
        BROKER_LOGIN,
        /** The broker refused the virtual host. */
        VIRTUAL_HOST,
        /** The login may not declare an exchange or a queue. */
        MAY_NOT_DECLARE,
        /** An exchange or a queue exists with another type or other arguments. */
        DECLARED_DIFFERENTLY,
        /** An exchange or a queue does not exist. */
        NOT_DECLARED,
        /** The broker refused something else. */
        BROKER_REFUSED,
        /** The settings of this instance disagree with those of running ones. */
        INSTANCES_DISAGREE,
        /** Any other mistake in the set-up. */
        OTHER
    }

    private final Code code;
    private final String problem;
    private final String remedy;

    /** An exception whose message names the cause and the remedy. */
    public SetupException(String message) {
        this(Code.OTHER, message, "");
    }

    /** An exception from whole sentences. The remedy may be empty. */
    public SetupException(Code code, String problem, String remedy) {
        super(remedy.isEmpty() ? problem : problem + " " + remedy);
        this.code = code;
        this.problem = problem;
        this.remedy = remedy;
    }

    /** What is wrong. */
    public Code code() {
        return code;
    }

    /** The message without the remedy. */
    public String problem() {
        return problem;
    }

    /** What a user of the Java API should change, or the empty string. */
    public String remedy() {
        return remedy;
    }
}

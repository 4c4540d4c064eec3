package io.rabbitoutbox.sidecar.fuzz;

import java.util.Locale;

/** The parsers that scripts/fuzz tries. Each throws unless its input gives a sound result or a clear error. */
public enum FuzzTarget {
    HEADER_JSON(MessageParsers::headerJson),
    RETRY_HEADER(MessageParsers::retryHeader),
    MESSAGE_BODY(MessageParsers::body),
    TOPIC_PATTERN(MessageParsers::topicPattern),
    BROKER_URI(SettingParsers::brokerUri),
    SERVER_URLS(SettingParsers::serverUrls),
    SETTINGS_FILE(SettingParsers::file),
    VARIABLES(SettingParsers::variables);

    interface Check {
        void run(byte[] input) throws Exception;
    }

    @SuppressWarnings("ImmutableEnumChecker") // Each is a static method.
    final Check check;

    FuzzTarget(Check check) {
        this.check = check;
    }

    /** Jazzer's entry point. */
    public static void fuzzerTestOneInput(byte[] input) throws Exception {
        valueOf(System.getProperty("target").toUpperCase(Locale.ROOT)).check.run(input);
    }
}

package io.rabbitoutbox.jdbc.sql;

import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.text.Text;
import java.util.Arrays;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Refuses servers that are known not to work, by the version text that they report. */
final class SupportedServers {
    private static final Pattern NUMBER = Pattern.compile("\\d{1,9}(\\.\\d{1,9})*");

    /** These speak a supported server's protocol. The key is what their version text has in it. */
    private static final Map<String, String> DISTRIBUTED =
            Map.of("CockroachDB", "CockroachDB", "-YB-", "YugabyteDB", "-TiDB-", "TiDB");

    private SupportedServers() {}

    static void require(String product, String version, String oldest) {
        DISTRIBUTED.forEach((mark, name) -> {
            if (version.contains(mark)) {
                throw unsupported(
                        name + " is not supported: its ids and locks do not work like those of " + product
                                + ", on which the order and the delivery of messages depend.",
                        "");
            }
        });
        if (Arrays.compare(numbers(version), numbers(oldest)) < 0) {
            throw unsupported(
                    product + " " + Text.quote(version) + " is too old.",
                    "Rabbit Outbox needs " + oldest + " or later.");
        }
    }

    static SetupException unsupported(String problem, String remedy) {
        return new SetupException(SetupException.Code.DATABASE_UNSUPPORTED, problem, remedy);
    }

    private static int[] numbers(String version) {
        Matcher number = NUMBER.matcher(version);
        return number.find()
                ? Arrays.stream(number.group().split("\\.", -1))
                        .mapToInt(Integer::parseInt)
                        .toArray()
                : new int[0];
    }
}

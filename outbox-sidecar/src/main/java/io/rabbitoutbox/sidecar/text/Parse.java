package io.rabbitoutbox.sidecar.text;

import io.rabbitoutbox.logging.Printable;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Reads values from text. Each throws IllegalArgumentException with what to write instead. */
public final class Parse {
    private static final Pattern TIME = Pattern.compile("(\\d{1,9})\\s*(ms|s|m|h|d)");
    private static final List<String> UNITS = List.of("d", "h", "m", "s", "ms");
    private static final long[] UNIT_MILLIS = {86_400_000, 3_600_000, 60_000, 1000, 1};

    private Parse() {}

    public static Duration duration(String text) {
        Matcher time = TIME.matcher(text.strip());
        if (!time.matches()) {
            throw refusal(text, "a time; write a whole number and ms, s, m, h or d, such as 10s");
        }
        return Duration.ofMillis(Long.parseLong(time.group(1)) * UNIT_MILLIS[UNITS.indexOf(time.group(2))]);
    }

    /** A time with its zone, or an age. */
    public static Instant instant(String text) {
        try {
            return isDuration(text.strip())
                    ? Instant.now().minus(duration(text))
                    : OffsetDateTime.parse(text.strip()).toInstant();
        } catch (DateTimeException e) {
            throw refusal(text, "a time with its zone, such as 2027-01-31T08:00:00Z, or an age, such as 7d");
        }
    }

    /** How a time is written in settings and output, which is in its largest whole unit. */
    public static String text(Duration time) {
        int unit = time.isZero() ? UNITS.size() - 1 : 0;
        while (time.toMillis() % UNIT_MILLIS[unit] != 0) {
            unit++;
        }
        return time.toMillis() / UNIT_MILLIS[unit] + UNITS.get(unit);
    }

    public static boolean isDuration(String text) {
        return TIME.matcher(text).matches();
    }

    public static int number(String text, int min, int max) {
        String digits = text.strip();
        if (!digits.matches("\\d{1,10}") || Long.parseLong(digits) < min || Long.parseLong(digits) > max) {
            throw refusal(text, "a whole number from " + min + " to " + max);
        }
        return Integer.parseInt(digits);
    }

    public static <E extends Enum<E>> E choice(String text, Class<E> type) {
        List<E> choices = List.of(type.getEnumConstants());
        return choices.stream()
                .filter(choice -> choice.name().equalsIgnoreCase(text.strip().replace('-', '_')))
                .findFirst()
                .orElseThrow(() -> refusal(
                        text, choices.stream().map(Parse::name).collect(Collectors.joining(", ", "one of ", ""))));
    }

    /** How a choice is written in settings, output and metrics. */
    public static String name(Enum<?> choice) {
        return choice.name().toLowerCase(Locale.ROOT);
    }

    public static boolean yesOrNo(String text) {
        return switch (text.strip().toLowerCase(Locale.ROOT)) {
            case "true", "yes", "on", "1" -> true;
            case "false", "no", "off", "0" -> false;
            default -> throw refusal(text, "true or false");
        };
    }

    /** A time that RabbitMQ accepts as a queue's TTL. */
    public static Duration delay(String text) {
        Duration delay = duration(text);
        if (delay.isZero() || delay.compareTo(Duration.ofDays(3650)) > 0) {
            throw refusal(text, "from 1ms to 10 years");
        }
        return delay;
    }

    public static InetAddress host(String text) {
        try {
            return InetAddress.getByName(text.strip());
        } catch (UnknownHostException e) {
            throw refusal(text, "an address or a known host name");
        }
    }

    private static IllegalArgumentException refusal(String text, String expected) {
        return new IllegalArgumentException(Printable.quote(text) + " is not " + expected);
    }
}

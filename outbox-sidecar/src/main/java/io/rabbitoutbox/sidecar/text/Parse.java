package io.rabbitoutbox.sidecar.text;

import io.rabbitoutbox.text.Text;
import io.rabbitoutbox.validation.Limits;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Reads values from text. Each throws IllegalArgumentException with what to write instead. */
public final class Parse {
    private static final Pattern TIME = Pattern.compile("(\\d{1,9})\\s*(ms|s|m|h|d)");

    private Parse() {}

    public static Duration duration(String text) {
        Matcher time = TIME.matcher(text.strip());
        if (!time.matches()) {
            throw refusal(text, "a time; write a whole number and ms, s, m, h or d, such as 10s");
        }
        long amount = Long.parseLong(time.group(1));
        return switch (time.group(2)) {
            case "ms" -> Duration.ofMillis(amount);
            case "s" -> Duration.ofSeconds(amount);
            case "m" -> Duration.ofMinutes(amount);
            case "h" -> Duration.ofHours(amount);
            default -> Duration.ofDays(amount);
        };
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

    /** A time that the broker can wait. */
    public static Duration delay(String text) {
        Duration delay = duration(text);
        if (delay.isZero() || delay.compareTo(Limits.MAX_TIME_TO_LIVE) > 0) {
            throw refusal(text, "from 1ms to 10 years");
        }
        return delay;
    }

    private static IllegalArgumentException refusal(String text, String expected) {
        return new IllegalArgumentException(Text.quote(text) + " is not " + expected);
    }
}

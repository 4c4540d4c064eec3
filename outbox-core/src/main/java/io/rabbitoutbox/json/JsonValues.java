package io.rabbitoutbox.json;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonProperty;
import io.rabbitoutbox.text.Text;
import java.math.BigDecimal;
import java.math.MathContext;
import java.net.URL;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalAmount;
import java.util.Currency;
import java.util.Date;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the values that Jackson changes to fit their type, whatever its features. It serves Jackson 2 and 3. */
public final class JsonValues {
    private static final long YEAR_10000 =
            Instant.parse("+10000-01-01T00:00:00Z").getEpochSecond();
    private static final Pattern TIME_OF_DAY = Pattern.compile("\\d{4}-\\d\\d-\\d\\dT[0:.]*[1-9].*");
    private static final Pattern UTC_TIME = Pattern.compile("\\d{4}-\\d\\d-\\d\\dT[\\d:.]+Z");

    private JsonValues() {}

    /** Whether values of this type are to be checked. What an application's own deserializer returns is not checked. */
    public static boolean applies(Class<?> type, Object deserializer) {
        return deserializer.getClass().getName().matches("(com\\.fasterxml|tools)\\.jackson\\..*")
                && (type.isPrimitive()
                        || (type.getName().startsWith("java.")
                                && Stream.of(
                                                Number.class,
                                                Boolean.class,
                                                Character.class,
                                                TemporalAccessor.class,
                                                TemporalAmount.class,
                                                Date.class,
                                                UUID.class,
                                                URL.class,
                                                Currency.class)
                                        .anyMatch(scalar -> scalar.isAssignableFrom(type))));
    }

    /** Whether a JSON number can only mean the position of a constant, because no constant is renamed by JsonProperty. */
    public static boolean hasOnlyOrdinals(Class<?> enumType) {
        return Stream.of(enumType.getFields()).noneMatch(field -> field.isAnnotationPresent(JsonProperty.class));
    }

    /** Whether the format of a property, or else that of its enum, writes a constant's position. */
    public static boolean isWrittenAsNumber(Class<?> enumType, JsonFormat.Value ofProperty) {
        return JsonFormat.Value.mergeAll(JsonFormat.Value.from(enumType.getAnnotation(JsonFormat.class)), ofProperty)
                .getShape()
                .isNumeric();
    }

    /** Throws IllegalArgumentException unless the value is what a JSON number or string says. */
    public static void check(String text, @Nullable Object value) {
        if (value == null) {
            throw new IllegalArgumentException("The value " + Text.quote(text) + " would be read as null");
        } else if (!isSame(text.trim(), value)) {
            throw new IllegalArgumentException("The value " + Text.quote(text) + " would be read as the "
                    + value.getClass().getSimpleName() + " " + value);
        }
    }

    private static boolean isSame(String text, Object value) {
        if (value instanceof Double || value instanceof Float) {
            return isSameNumber(text, (Number) value);
        } else if (value instanceof Byte number) {
            return number >= 0 || text.startsWith("-");
        } else if (value instanceof LocalDate) {
            return !TIME_OF_DAY.matcher(text).matches();
        } else if (value instanceof LocalDateTime) {
            return !UTC_TIME.matcher(text).matches();
        }
        // A number of milliseconds would be read as seconds.
        return !(value instanceof TemporalAccessor time
                && time.isSupported(ChronoField.INSTANT_SECONDS)
                && Math.abs(time.getLong(ChronoField.INSTANT_SECONDS)) >= YEAR_10000
                && text.matches("-?[\\d.]+"));
    }

    /** Few decimals are exact in binary, so it is enough that the value agrees with each digit that was written. */
    private static boolean isSameNumber(String text, Number value) {
        if (!Double.isFinite(value.doubleValue())) {
            return text.chars().noneMatch(Character::isDigit);
        } else if (text.equals(value.toString())) {
            return true;
        }
        BigDecimal written = new BigDecimal(text);
        BigDecimal read = new BigDecimal(value.doubleValue()).round(new MathContext(written.precision()));
        return written.compareTo(read) == 0 || written.compareTo(new BigDecimal(value.toString())) == 0;
    }
}

package io.rabbitoutbox.json;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.Nulls;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides from a type's annotations, which Jackson 2 and 3 share, what each property is called and whether the JSON must
 * have it. Jackson still lists an ignored property if it is a constructor's parameter, so the ignored names come too.
 */
public record PropertyRules(
        JsonInclude.Value inclusion, Set<String> ignored, JsonIgnoreProperties.@Nullable Value ignoredByType) {
    /** How a property is read from JSON. It is supplied if it is injected, or has a default in Kotlin. */
    public record Setter(
            List<String> aliases,
            boolean primitive,
            boolean supplied,
            @Nullable Nulls nulls) {}

    /** How a property is taken from an object of the class that declares it. */
    public record Getter(Class<?> owner, JsonInclude.Value inclusion, Function<Object, @Nullable Object> value) {}

    public JsonProperties.Property property(String name, @Nullable Setter setter, @Nullable Getter getter) {
        if (setter == null
                || ignored.contains(name)
                || (ignoredByType != null
                        && ignoredByType.findIgnoredForDeserialization().contains(name))) {
            return new JsonProperties.Property(List.of(name), decoded -> true);
        }
        boolean required = isRequired(setter, inclusion.withOverrides(getter == null ? null : getter.inclusion));
        return new JsonProperties.Property(
                Stream.concat(Stream.of(name), setter.aliases.stream()).toList(),
                decoded -> !required || hasDefault(getter, decoded));
    }

    /** A primitive must be in the JSON, unless annotations give it a default or leave zeros out when writing. */
    private static boolean isRequired(Setter setter, JsonInclude.Value inclusion) {
        return setter.primitive
                && !setter.supplied
                && setter.nulls != Nulls.AS_EMPTY
                && setter.nulls != Nulls.SKIP
                && inclusion.getValueInclusion() != JsonInclude.Include.NON_DEFAULT;
    }

    /** Whether a field's initializer or a constructor has given a primitive another value than its zero. */
    private static boolean hasDefault(@Nullable Getter getter, Object decoded) {
        Object value = getter != null && getter.owner.isInstance(decoded) ? getter.value.apply(decoded) : null;
        return value != null
                && !value.equals(false)
                && !value.equals('\0')
                && !(value instanceof Number number && number.doubleValue() == 0);
    }
}

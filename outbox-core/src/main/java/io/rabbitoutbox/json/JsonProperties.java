package io.rabbitoutbox.json;

import io.rabbitoutbox.text.Text;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/**
 * The properties of a record or bean, against which each JSON object is checked. A mismatch throws
 * IllegalArgumentException. It serves Jackson 2 and 3, whose own matching of names without regard to case would mix up
 * two properties that differ only in that.
 */
public final class JsonProperties {
    /**
     * One property.
     *
     * @param names its name, and then its aliases
     * @param mayBeMissing tests the decoded object, if the JSON did not have the property
     */
    public record Property(List<String> names, Predicate<Object> mayBeMissing) {}

    private final Class<?> type;
    private final List<Property> properties;
    private final boolean allowsOtherKeys;
    private final Set<String> names = new HashSet<>();
    private final Map<String, String> byLowerCase = new HashMap<>();

    /** A type allows other keys if it has an any-setter, or shares its JSON object with an unwrapped value. */
    public JsonProperties(Class<?> type, List<Property> properties, boolean allowsOtherKeys) {
        this.type = type;
        this.properties = properties;
        this.allowsOtherKeys = allowsOtherKeys;
        for (Property property : properties) {
            for (String name : property.names) {
                if (names.add(name)) {
                    // Of two names that differ only in case, a third spelling means neither.
                    byLowerCase.merge(lowerCase(name), name, (one, other) -> "");
                }
            }
        }
    }

    /** The same properties as those of an unwrapped value, whose names can have a prefix or suffix. */
    public JsonProperties unwrapped(UnaryOperator<String> rename) {
        return new JsonProperties(
                type,
                properties.stream()
                        .map(property ->
                                new Property(property.names.stream().map(rename).toList(), property.mayBeMissing))
                        .toList(),
                true);
    }

    public ObjectCheck startObject() {
        return new ObjectCheck();
    }

    private static String lowerCase(String name) {
        return name.toLowerCase(Locale.ROOT);
    }

    /** The check of one JSON object. */
    public final class ObjectCheck {
        private final Set<String> found = new HashSet<>();
        private boolean foundOtherKeys;

        /** Takes the object's next key, and returns it as the type spells it. */
        public String key(String given) {
            String name = names.contains(given) ? given : byLowerCase.getOrDefault(lowerCase(given), "");
            if (name.isEmpty()) {
                foundOtherKeys = true;
                return given;
            } else if (!found.add(name)) {
                throw mismatch("has " + Text.quote(name) + " twice");
            }
            return name;
        }

        /** An empty object passes, since that is how some producers write a value that has only nulls. */
        public void endObject() {
            if (found.isEmpty() && foundOtherKeys && !allowsOtherKeys && !properties.isEmpty()) {
                throw mismatch("has none of its properties");
            }
        }

        public void checkMissing(Object decoded) {
            for (Property property : properties) {
                if (property.names.stream().noneMatch(found::contains) && !property.mayBeMissing.test(decoded)) {
                    throw mismatch("lacks " + Text.quote(property.names.get(0)) + ", which is a primitive. If it is"
                            + " optional, use a wrapper type, or @JsonSetter(nulls = Nulls.AS_EMPTY) for zero");
                }
            }
        }

        private IllegalArgumentException mismatch(String problem) {
            return new IllegalArgumentException("The JSON for " + type.getName() + " " + problem);
        }
    }
}

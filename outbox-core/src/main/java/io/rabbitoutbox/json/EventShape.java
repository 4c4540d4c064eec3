package io.rabbitoutbox.json;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Collection;
import java.util.HashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Tells a class that stands for a whole structured CloudEvent from one that stands for its data. */
public final class EventShape {
    private static final Set<String> MEMBERS =
            Set.of("id", "source", "type", "subject", "time", "datacontenttype", "dataschema", "data", "database64");

    private EventShape() {}

    /** Maps and Jackson's trees, which are iterable, can hold either, so nothing is taken from them. */
    public static boolean isWholeEvent(Class<?> type) {
        if (type == Object.class
                || Map.class.isAssignableFrom(type)
                || (Iterable.class.isAssignableFrom(type) && !Collection.class.isAssignableFrom(type))) {
            return true;
        }
        Set<String> fields = new HashSet<>();
        for (Class<?> owner = type; owner != null; owner = owner.getSuperclass()) {
            for (Field field : owner.getDeclaredFields()) {
                if (!Modifier.isStatic(field.getModifiers())) {
                    fields.add(field.getName().toLowerCase(Locale.ROOT).replace("_", ""));
                }
            }
        }
        return fields.contains("specversion")
                || Stream.of(type.getMethods())
                        .anyMatch(method -> method.getName().equals("getSpecVersion"))
                || (fields.contains("data") && MEMBERS.containsAll(fields));
    }
}

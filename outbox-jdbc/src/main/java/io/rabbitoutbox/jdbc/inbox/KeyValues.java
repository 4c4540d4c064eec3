package io.rabbitoutbox.jdbc.inbox;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.text.Text;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;

/** Ids or keys with the values that a key column holds for them. */
final class KeyValues {
    private final NavigableMap<String, String> originals = new TreeMap<>();

    KeyValues(Collection<String> values) {
        values.forEach(value -> originals.put(Text.key(value), value));
    }

    /** Sorted, so that two batches insert shared ids in the same order and cannot deadlock. */
    List<String> stored() {
        return List.copyOf(originals.keySet());
    }

    Set<String> originals(Collection<String> found) {
        Set<String> given = new HashSet<>();
        found.forEach(value -> given.add(requireNonNull(originals.get(value))));
        return given;
    }
}

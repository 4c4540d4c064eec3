package io.rabbitoutbox.relay;

import io.rabbitoutbox.spi.Outcome;
import io.rabbitoutbox.spi.RelayStore;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Rows in memory that go out one after another: those of one ordering key, or a single one without a key. */
final class Chain {
    final @Nullable String key;
    final Deque<Entry> entries = new ArrayDeque<>(4);

    long holdId = RelayStore.NO_HOLD;

    /** The lane whose round read it, or null if it was read fresh. */
    @Nullable
    Lane lane;

    /** Whether its hold had no more rows when it was read. */
    boolean complete;

    /** The failures charged to the head. */
    int attempts;

    /** The id after the last one sent, or 0 if none was. */
    long nextId;

    /** How the head failed, unless it has a defect. */
    @Nullable
    Outcome failure;

    Chain(@Nullable String key) {
        this.key = key;
    }

    Entry head() {
        return entries.getFirst();
    }

    boolean isHeld() {
        return holdId != RelayStore.NO_HOLD;
    }

    List<Long> ids() {
        return entries.stream().map(entry -> entry.id).toList();
    }

    /** Adds the changes that give this chain a hold with all its rows. The id is that of a row that never had one. */
    void hold(long id, RelayStore.Changes changes) {
        holdId = id;
        changes.created().add(new RelayStore.NewHold(id, key, head().slot));
        changes.joining().put(id, new ArrayList<>(ids()));
    }
}

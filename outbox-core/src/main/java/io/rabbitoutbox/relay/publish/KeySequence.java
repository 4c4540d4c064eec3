package io.rabbitoutbox.relay.publish;

import io.rabbitoutbox.spi.broker.Outcome;
import io.rabbitoutbox.spi.store.RelayStore;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Rows in memory that go out one after another: those of one ordering key, or a single one without a key. */
public final class KeySequence {
    public final @Nullable String key;
    public final Deque<LoadedRow> rows = new ArrayDeque<>(4);

    public long holdId = RelayStore.NO_HOLD;

    /** The lane of its hold when it was read from there, or null if its rows were fresh. */
    public @Nullable Integer lane;

    /** Whether its hold had no more rows when it was read. */
    public boolean complete;

    /** The failures charged to the head. */
    public int attempts;

    /** The id after the highest one sent, or 0 if none was. */
    public long nextId;

    /** How the head failed, unless it has a defect. */
    public @Nullable Outcome failure;

    /** How many of its rows wait for the broker's answer. Only a relaxed order allows more than one. */
    int unanswered;

    public KeySequence(@Nullable String key) {
        this.key = key;
    }

    public LoadedRow head() {
        return rows.getFirst();
    }

    public boolean isHeld() {
        return holdId != RelayStore.NO_HOLD;
    }

    /** Whether it starts with a row that the broker did not take the last time. */
    boolean followsRefusal() {
        return lane != null && lane != RelayStore.READY_LANE;
    }

    /** Whether it has ended for another reason than that the broker's confirm did not come. */
    public boolean wasAnswered() {
        return failure == null || failure.kind() != Outcome.Kind.UNKNOWN;
    }

    public List<Long> ids() {
        return rows.stream().map(loaded -> loaded.id).toList();
    }

    /** Adds the changes that give this sequence a hold with all its rows. The id is that of a row that never had one. */
    public void hold(long id, RelayStore.Changes changes) {
        holdId = id;
        changes.created().add(new RelayStore.NewHold(id, key, head().slot));
        changes.joining().put(id, new ArrayList<>(ids()));
    }
}

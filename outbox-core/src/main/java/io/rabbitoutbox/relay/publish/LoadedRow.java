package io.rabbitoutbox.relay.publish;

import io.rabbitoutbox.spi.Outgoing;
import io.rabbitoutbox.spi.RelayStore;
import org.jspecify.annotations.Nullable;

/** An outbox row in memory. It has a message, or a defect, or is large and not loaded yet. */
public final class LoadedRow {
    /** What headers, properties and names can add to a payload, as JSON, in a valid row. */
    private static final int ENVELOPE_BYTES = 1 << 20;

    public final long id;
    final long slot;
    final long bytes;

    public @Nullable Outgoing outgoing;
    public @Nullable String defect;

    /** Whether its bytes count against the memory that is allowed for large rows. */
    boolean budgeted;

    /** Whether a publish of it has already ended with neither a confirm nor a refusal. */
    boolean wasUnknown;

    LoadedRow(RelayStore.Row row, int maxPayloadBytes) {
        this.id = row.id();
        this.slot = row.slot();
        this.bytes = row.bytes();
        RelayStore.Content content = row.content();
        if (content != null) {
            decode(content, maxPayloadBytes);
        } else if (bytes - ENVELOPE_BYTES > maxPayloadBytes) {
            defect = "the row is " + bytes + " bytes; the limit of a payload is " + maxPayloadBytes
                    + " (maxPayloadBytes)";
        }
    }

    void decode(RelayStore.Content content, int maxPayloadBytes) {
        try {
            outgoing = content.decode(maxPayloadBytes);
        } catch (IllegalArgumentException e) {
            defect = String.valueOf(e.getMessage());
        }
    }
}

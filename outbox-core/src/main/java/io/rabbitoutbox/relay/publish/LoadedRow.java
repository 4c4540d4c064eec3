package io.rabbitoutbox.relay.publish;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.runtime.HeapSize;
import io.rabbitoutbox.spi.Outgoing;
import io.rabbitoutbox.spi.broker.Outcome;
import io.rabbitoutbox.spi.store.RelayStore;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/** An outbox row in memory. It has a message, or a defect, or is large and not loaded or not decoded yet. */
public final class LoadedRow {
    /** What headers, properties and names can add to a payload, as JSON, in a valid row. */
    private static final int ENVELOPE_BYTES = 1 << 20;

    private static final int EMPTY_BYTES = 256;

    public final long id;
    final long slot;
    final long bytes;

    public @Nullable Outgoing outgoing;
    public @Nullable String defect;

    /** Its columns, while they are in memory and not decoded. */
    RelayStore.@Nullable Content content;

    /** What it counts against the memory budget. */
    long heapBytes = EMPTY_BYTES;

    /** Whether it is too large to have come with its content, and that has been asked for. */
    boolean fetched;

    /** Whether it was decoded only when its turn had come. */
    boolean decodedLate;

    /** How its last publish failed, if it did. */
    @Nullable
    Outcome failure;

    /** Whether a publish of it has already ended with neither a confirm nor a refusal. */
    boolean wasUnknown;

    /** It stays undecoded unless its decoded size fits, which many small headers make ten times that of their text. */
    LoadedRow(RelayStore.Row row, int maxPayloadBytes, LongPredicate fits) {
        this.id = row.id();
        this.slot = row.slot();
        this.bytes = row.bytes();
        content = row.content();
        if (content != null) {
            decode(maxPayloadBytes);
            if (!fits.test(heapBytes)) {
                outgoing = null;
                content = row.content();
                heapBytes = EMPTY_BYTES + bytes;
            }
        } else if (bytes - ENVELOPE_BYTES > maxPayloadBytes) {
            defect = "the row is " + bytes + " bytes; the limit of a payload is " + maxPayloadBytes
                    + " (maxPayloadBytes)";
        }
    }

    void decode(int maxPayloadBytes) {
        try {
            outgoing = requireNonNull(content).decode(maxPayloadBytes);
            heapBytes = HeapSize.of(outgoing.message());
        } catch (IllegalArgumentException e) {
            defect = String.valueOf(e.getMessage());
        }
        content = null;
    }
}

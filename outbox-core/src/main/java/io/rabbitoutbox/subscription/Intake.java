package io.rabbitoutbox.subscription;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.spi.Received;
import io.rabbitoutbox.text.Text;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Finds a message's id and ordering key. The extractors are the user's code and see any bytes, so they may throw. */
record Intake(
        Function<Message, @Nullable String> idExtractor,
        @Nullable Function<Message, @Nullable String> keyExtractor) {

    /** Ids that are not text come out of decoding with the same marks in them, and must not pass for duplicates. */
    static boolean isUsableId(@Nullable String id) {
        return id != null && !id.isEmpty() && !Text.isDamaged(id);
    }

    boolean isOrdered() {
        return keyExtractor != null;
    }

    Identified identify(Message message) {
        Unprocessable defect = null;
        String key = null;
        String id = null;
        try {
            key = keyExtractor == null ? null : keyExtractor.apply(message);
        } catch (RuntimeException | StackOverflowError e) {
            // Without a key nothing holds its followers back, so a retry would handle it out of order.
            defect = Unprocessable.forGood(ParkCause.UNDECODABLE, "The key extractor failed", e);
        }
        try {
            id = idExtractor.apply(message);
            if (!isUsableId(id)) {
                id = null;
                defect = Unprocessable.forGood(
                        ParkCause.NO_ID, "The message has no id that is text. Set message_id, or use idFrom.", null);
            }
        } catch (RuntimeException | StackOverflowError e) {
            String reason = "The id extractor failed";
            defect = defect == null
                    ? Unprocessable.forNow(ParkCause.NO_ID, reason, e)
                    : Unprocessable.forGood(ParkCause.NO_ID, reason, e);
        }
        return new Identified(new Received(message, id, key == null || key.isEmpty() ? null : key), defect);
    }

    /** A message with its id and key, and the reason if no handler can be given it. */
    record Identified(Received received, @Nullable Unprocessable defect) {}
}

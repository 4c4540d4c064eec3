package io.rabbitoutbox.systemtests.crash;

import io.rabbitoutbox.Codec;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.parking.Correction;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.parking.ParkedMessage;
import io.rabbitoutbox.parking.Parking;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Works the parking table: records all that lands there, and mends and replays whatever can succeed. */
final class Operator {
    private static final Codec<Note> NOTES = Codec.json(Note.class);

    private final Parking parking;
    private final Books books;
    private final List<History.Parking> replayed = new ArrayList<>();
    private final Set<Long> hopeless = new HashSet<>();

    Operator(Parking parking, Books books) {
        this.parking = parking;
        this.books = books;
    }

    /** Says whether it replayed anything. */
    boolean work() throws IOException, SQLException {
        int before = replayed.size();
        List<Long> rows = new ArrayList<>();
        for (ParkedMessage row : parking.list(ParkedFilter.all(), 10_000)) {
            Optional<Message> message = hopeless.contains(row.id()) ? Optional.empty() : parking.message(row.id());
            if (message.isEmpty()) {
                continue;
            }
            Note note = NOTES.decode(message.get().payload());
            if (note.nature().neverSucceeds()) {
                hopeless.add(row.id());
                continue;
            }
            if (note.nature() == Note.Nature.MENDABLE) {
                books.mend(note);
            }
            replayed.add(new History.Parking(note.number(), row.cause(), true));
            if (note.nature() == Note.Nature.MISWRITTEN) {
                parking.replay(
                        ParkedFilter.ids(row.id()), Correction.none().withPayload(NOTES.encode(note.corrected())));
            } else {
                rows.add(row.id());
            }
        }
        if (!rows.isEmpty()) {
            parking.replay(
                    ParkedFilter.ids(rows.stream().mapToLong(Long::longValue).toArray()));
        }
        return replayed.size() > before;
    }

    boolean isParked(Note note) {
        return parking.count(ParkedFilter.all().withMessageId(Long.toString(note.number()))) > 0;
    }

    List<History.Parking> parkings() {
        List<History.Parking> all = new ArrayList<>(replayed);
        for (ParkedMessage row : parking.list(ParkedFilter.all(), Integer.MAX_VALUE)) {
            all.add(new History.Parking(Long.parseLong(row.messageId()), row.cause(), false));
        }
        return all;
    }
}

package io.rabbitoutbox.jdbc.inbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.jdbc.message.HeaderJson;
import io.rabbitoutbox.jdbc.message.MessageColumns;
import io.rabbitoutbox.jdbc.message.MessageInserts;
import io.rabbitoutbox.jdbc.sql.Lists;
import io.rabbitoutbox.spi.store.InboxStore;
import io.rabbitoutbox.spi.store.Parked;
import io.rabbitoutbox.spi.store.Received;
import io.rabbitoutbox.spi.store.RelayStore;
import io.rabbitoutbox.spi.store.Subscriber;
import io.rabbitoutbox.text.Text;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jdbi.v3.core.Handle;
import org.jspecify.annotations.Nullable;

/** Writes received messages to the parking table, once each, and never one that has been handled. */
public final class ParkedRows {
    private ParkedRows() {}

    /** Parks messages that hold no key, and returns those that were new. They are all of one subscription, or all captured. */
    public static List<Parked> insertNew(Handle handle, List<Parked> messages) throws SQLException {
        Subscriber subscriber = messages.get(0).subscriber();
        Set<String> handled = subscriber == null
                ? Set.of()
                : handled(handle, subscriber, ids(messages.stream().map(Parked::received)));
        record Candidate(Parked parked, @Nullable String fingerprint) {}
        List<Candidate> candidates = messages.stream()
                .filter(parked -> parked.received().id() == null
                        || !handled.contains(
                                MessageColumns.keyColumn(parked.received().id())))
                .map(parked -> new Candidate(parked, fingerprint(parked)))
                .toList();
        Set<String> seen = known(
                handle,
                candidates.stream()
                        .flatMap(candidate -> Stream.ofNullable(candidate.fingerprint))
                        .toList());
        List<Parked> added = new ArrayList<>();
        List<List<@Nullable Object>> rows = new ArrayList<>();
        for (Candidate candidate : candidates) {
            if (candidate.fingerprint == null || seen.add(candidate.fingerprint)) {
                added.add(candidate.parked);
                rows.add(values(candidate.parked, candidate.fingerprint, RelayStore.NO_HOLD));
            }
        }
        forgetUnfinished(handle, messages);
        MessageInserts.insert(handle, "park.insert", rows);
        return added;
    }

    /** Parks the first message of a hold, which takes the place of a parked copy that holds nothing. */
    static void insertHolding(Handle handle, Parked parked, long holdId) throws SQLException {
        String fingerprint = fingerprint(parked);
        if (fingerprint != null) {
            handle.createUpdate("park.delete_copy")
                    .bind("fingerprint", fingerprint)
                    .execute();
            // What is left holds another key with the same id, and each hold needs a row of its own.
            fingerprint = known(handle, List.of(fingerprint)).isEmpty() ? fingerprint : null;
        }
        forgetUnfinished(handle, List.of(parked));
        MessageInserts.insert(handle, "park.insert", List.of(values(parked, fingerprint, holdId)));
    }

    static boolean isHandled(Handle handle, Subscriber subscriber, Received message) throws SQLException {
        return message.id() != null
                && !handled(handle, subscriber, ids(Stream.of(message))).isEmpty();
    }

    /**
     * Returns those of the ids that have been handled. Trying to insert them waits for a handler that is at work on one,
     * and makes the next handler wait for this transaction.
     */
    private static Set<String> handled(Handle handle, Subscriber subscriber, List<String> ids) throws SQLException {
        InboxStore.Claim claim = InboxClaims.claim(handle, subscriber, ids);
        Lists.deleteByKeys(
                handle,
                "inbox.delete outbox_inbox",
                claim.fresh().stream().map(id -> List.of(subscriber.name(), id)).toList());
        return ids.stream().filter(claim::isHandled).collect(Collectors.toSet());
    }

    private static List<String> ids(Stream<Received> messages) {
        return messages.flatMap(message -> Stream.ofNullable(MessageColumns.keyColumn(message.id())))
                .distinct()
                .sorted()
                .toList();
    }

    /** An unfinished attempt's inbox row goes when its message is parked, so that a replay is handled as new. */
    private static void forgetUnfinished(Handle handle, List<Parked> messages) {
        Subscriber subscriber = messages.get(0).subscriber();
        if (subscriber != null) {
            InboxClaims.deleteUnfinished(
                    handle, subscriber, ids(messages.stream().map(Parked::received)));
        }
    }

    private static Set<String> known(Handle handle, List<String> fingerprints) {
        return new HashSet<>(Lists.read(
                fingerprints, () -> handle.createQuery("park.known_fingerprints"), row -> row.text("fingerprint")));
    }

    private static List<@Nullable Object> values(Parked parked, @Nullable String fingerprint, long holdId) {
        Subscriber subscriber = parked.subscriber();
        List<@Nullable Object> values = MessageColumns.values(parked.received(), subscriber == null);
        values.add(parked.cause().name());
        values.add(parked.attempts());
        values.add(MessageColumns.errorColumn(parked.error()));
        values.add(subscriber == null ? null : subscriber.name());
        values.add(fingerprint);
        values.add(subscriber == null ? 0L : subscriber.retention().toMillis());
        values.add(holdId);
        return values;
    }

    /** What makes two parked messages the same. No inbox vouches for a captured one's id, so all of it counts. */
    private static @Nullable String fingerprint(Parked parked) {
        String id = MessageColumns.keyColumn(parked.received().id());
        Message message = parked.received().message();
        if (id == null) {
            return null;
        } else if (parked.subscriber() != null) {
            return Text.digest(parked.subscriptionName().getBytes(UTF_8), id.getBytes(UTF_8));
        }
        return Text.digest(
                message.exchange().getBytes(UTF_8),
                message.routingKey().getBytes(UTF_8),
                id.getBytes(UTF_8),
                String.valueOf(HeaderJson.encode(message.headers())).getBytes(UTF_8),
                message.payload());
    }
}

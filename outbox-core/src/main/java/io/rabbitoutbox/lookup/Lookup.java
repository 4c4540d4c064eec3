package io.rabbitoutbox.lookup;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.Store;
import io.rabbitoutbox.lookup.LookupPort.Event;
import io.rabbitoutbox.lookup.LookupPort.Gap;
import io.rabbitoutbox.lookup.LookupPort.Search;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.text.Text;
import io.rabbitoutbox.validation.Problems;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Answers "what happened to my message?" from one or more stores. It is thread-safe, needs only the databases, and has a
 * cost that does not grow with their tables.
 */
public final class Lookup {
    private static final int MOST_MESSAGES = 500;
    private static final int MOST_GENERATIONS = 10;

    private record Answer(List<TraceEvent> events, List<Trace.Gap> gaps) implements Trace {}

    private final List<LookupPort> stores;

    private Lookup(List<LookupPort> stores) {
        this.stores = stores;
    }

    /** A look-up in one store. */
    public static Lookup of(Store store) {
        return of(List.of(store));
    }

    /** A look-up that joins the answers of several stores. Give each a name, since its events carry that. */
    public static Lookup of(List<? extends Store> stores) {
        new Problems("Lookup").check(!stores.isEmpty(), "it has no store").throwIfAny();
        return new Lookup(
                stores.stream().map(store -> store.port(LookupPort.class)).toList());
    }

    /**
     * Finds the messages whose id, ordering key or correlation id is exactly this word, and those that they caused. What one
     * store knows of an id is then looked up in all. A store that fails is named in the gaps.
     *
     * @throws OutboxException if every store fails
     */
    public Trace trace(String word) {
        new Problems("Lookup")
                .check(!requireNonNull(word, "word").isEmpty(), "the word is empty")
                .throwIfAny();
        return new Run().trace(word);
    }

    /** The state of one call. */
    private final class Run {
        private final Map<LookupPort, Search> answering = new LinkedHashMap<>();
        private final List<Event> events = new ArrayList<>();
        private final List<Trace.Gap> gaps = new ArrayList<>();
        private final Set<String> asked = new HashSet<>();

        Trace trace(String word) {
            stores.forEach(store -> answering.put(store, store.search()));
            events.addAll(askEach(search -> search.byKeyOrCorrelation(word)));
            List<String> ids = Stream.concat(Stream.of(Text.key(word)), unaskedIds().stream())
                    .distinct()
                    .toList();
            for (int generation = 0;
                    generation < MOST_GENERATIONS && !ids.isEmpty() && asked.size() < MOST_MESSAGES;
                    generation++) {
                List<String> next = ids.subList(0, Math.min(ids.size(), MOST_MESSAGES - asked.size()));
                asked.addAll(next);
                events.addAll(askEach(search -> search.byIds(next)));
                ids = unaskedIds();
            }
            if (!ids.isEmpty()) {
                gaps.add(new Gap(
                        null,
                        Trace.Gap.Kind.CUT_SHORT,
                        ids.size() + " of these messages were not followed further. Look one up by its id."));
            }
            gaps.addAll(askEach(Search::gaps));
            gaps.add(
                    new Gap(
                            null,
                            Trace.Gap.Kind.NOT_STORED,
                            "The broker's queues, where a message waits for its handler or for a retry, are not searched. An inbox"
                                    + " knows a handled message by its id alone. Whatever has passed its retention is forgotten."));
            return new Answer(
                    events.stream()
                            .<TraceEvent>map(
                                    event -> event.kind() == TraceEvent.Kind.SENT ? beforeItsArrival(event) : event)
                            .sorted(Comparator.comparing(
                                            TraceEvent::at, Comparator.nullsLast(Comparator.<Instant>naturalOrder()))
                                    .thenComparing(TraceEvent::kind))
                            .toList(),
                    List.copyOf(gaps));
        }

        private List<String> unaskedIds() {
            return events.stream()
                    .flatMap(event -> Stream.ofNullable(event.message().messageId()))
                    .filter(id -> !asked.contains(id))
                    .distinct()
                    .toList();
        }

        private <T> List<T> askEach(Function<Search, List<T>> question) {
            List<T> answers = new ArrayList<>();
            for (var store : List.copyOf(answering.entrySet())) {
                try {
                    answers.addAll(question.apply(store.getValue()));
                } catch (OutboxException e) {
                    if (answering.size() == 1) {
                        throw e;
                    }
                    gaps.add(new Gap(
                            store.getKey().name(),
                            Trace.Gap.Kind.UNREACHABLE,
                            "It could not be searched: " + e.getMessage()));
                    answering.remove(store.getKey());
                }
            }
            return answers;
        }

        /** The relay notes a confirm with its next batch, by when a subscription may have begun on the message. */
        private Event beforeItsArrival(Event sent) {
            Instant noted = requireNonNull(sent.at());
            List<Event> earlier = events.stream()
                    .filter(event -> Objects.equals(
                            event.message().messageId(), sent.message().messageId()))
                    .filter(event -> event.at() != null && event.at().isBefore(noted))
                    .sorted(Comparator.comparing(event -> requireNonNull(event.at())))
                    .toList();
            Instant time = noted;
            for (int i = earlier.size() - 1; i >= 0 && isArrival(earlier.get(i)); i--) {
                time = requireNonNull(earlier.get(i).at());
            }
            return sent.movedTo(time);
        }

        private static boolean isArrival(Event event) {
            return event.subscription() != null || event.cause() == ParkCause.CAPTURED;
        }
    }
}

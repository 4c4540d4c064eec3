package io.rabbitoutbox.systemtests.crash;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Set;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** The check of resent messages, on histories that are wrong. */
class ResendsTest {
    private static final Set<Long> ALL = Set.of(1L, 2L, 3L);

    @Test
    void namesEachKindOfFault() {
        assertThat(check(ALL, 1L, 2L, 3L)).isEmpty();
        assertThat(check(ALL, 1L, 3L)).containsExactly(Violation.Kind.LOST);
        assertThat(check(Set.of(1L, 2L), 1L, 2L, 3L)).containsExactly(Violation.Kind.LOST);
        assertThat(check(ALL, 1L, 2L, 1L, 3L)).containsExactly(Violation.Kind.REPEATED);
        assertThat(check(ALL, 1L, 3L, 2L)).containsExactly(Violation.Kind.REORDERED);
    }

    private static List<Violation.Kind> check(Set<Long> kept, Long... arrivals) {
        List<Note> committed = LongStream.rangeClosed(1, 3)
                .mapToObj(number -> new Note(number, Flow.BATCHED, "key", Note.Nature.PLAIN))
                .toList();
        return Resends.check(committed, kept, ALL, List.of(arrivals)).stream()
                .map(Violation::kind)
                .toList();
    }
}

package io.rabbitoutbox.lookup;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** The answer of a {@link Lookup}. */
public interface Trace {
    /** Something that the answer cannot know, or that was not searched. */
    interface Gap {
        /** What sort of gap it is. */
        enum Kind {
            /** No database knows this. Every answer has such a gap. */
            NOT_STORED,
            /** The outbox keeps no sent messages, or only those since some time. */
            NOT_KEPT,
            /** A table is too large to search in full. */
            PARTLY_SEARCHED,
            /** More matched than one answer holds. */
            CUT_SHORT,
            /** The outbox's database failed. */
            UNREACHABLE
        }

        /** The outbox that it concerns, or null for all. */
        @Nullable
        String outbox();

        /** What sort of gap it is. */
        Kind kind();

        /** The gap in plain sentences. */
        String text();
    }

    /** All that is known, in order of time. Events of unknown time come last. */
    List<TraceEvent> events();

    /** What the events may lack. */
    List<Gap> gaps();
}

package io.rabbitoutbox.subscription;

import java.util.List;
import java.util.function.Predicate;

/** The jobs that one worker has taken. A single one can give way to a successor while its connection is in hand. */
interface Turn {
    /** Jobs that have no successor. */
    record Fixed(List<Job> jobs) implements Turn {
        @Override
        public boolean handOver(Predicate<Job> mayFollow, Handover handover) {
            return false;
        }
    }

    /** Settles the present job, and prepares for its successor. */
    interface Handover {
        void run(Job successor) throws Exception;
    }

    List<Job> jobs();

    /**
     * Takes the job that is next in line, if one is ready and may follow, and says whether it did. That is the turn's job
     * once the handover has returned. If it throws, the job goes back to the front of the line.
     */
    boolean handOver(Predicate<Job> mayFollow, Handover handover) throws Exception;
}

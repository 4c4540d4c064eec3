package io.rabbitoutbox.parking;

/** What a replay did. */
public final class Replayed {
    private final long count;
    private final long tooOld;

    Replayed(long count, long tooOld) {
        this.count = count;
        this.tooOld = tooOld;
    }

    /** How many messages were replayed. */
    public long count() {
        return count;
    }

    /** How many stay parked because they are older than their inbox's retention; see {@link Parking#forceReplay(ParkedFilter)}. */
    public long tooOld() {
        return tooOld;
    }

    @Override
    public String toString() {
        return count + " replayed, " + tooOld + " too old";
    }
}

package io.rabbitoutbox.jdbc;

/**
 * A query that locks the first rows of an order, as many as its parameter "limit".
 *
 * @param rows what follows FROM, ending in a condition
 * @param column the first column of the order that the condition does not fix
 */
record FirstRows(String columns, String rows, String order, String column, boolean skipsLocked) {
    static FirstRows skippingLocked(String columns, String rows, String order, String column) {
        return new FirstRows(columns, rows, order, column, true);
    }

    String locking() {
        return locking("");
    }

    /** Locks nothing. Its last row says where the limit falls. */
    String scouting() {
        return select(column, "");
    }

    /** With that place as the parameter "scouted". */
    String lockingUpToScouted() {
        return locking(" AND " + column + " <= :scouted");
    }

    private String locking(String bound) {
        return select(columns, bound) + (skipsLocked ? " FOR UPDATE SKIP LOCKED" : " FOR UPDATE");
    }

    private String select(String what, String bound) {
        return "SELECT " + what + " FROM " + rows + bound + " ORDER BY " + order + " LIMIT :limit";
    }
}

package io.rabbitoutbox.jdbc;

import io.rabbitoutbox.spi.RelayStore;
import java.util.ArrayList;
import java.util.List;

/** The relay's statements for H2. */
final class H2RelayQueries extends RelayQueries {
    H2RelayQueries() {
        super(OutboxRows.FRESH);
    }

    /** With a list of holds, H2 would sort all of their rows. */
    @Override
    List<RelayStore.Row> held(Session session, List<Long> holdIds, long fromId, int limit) {
        List<RelayStore.Row> rows = new ArrayList<>();
        for (int i = 0; i < holdIds.size() && rows.size() < limit; i++) {
            rows.addAll(session.query(OutboxRows.held("= :hold"))
                    .bind("hold", holdIds.get(i))
                    .bind("from", fromId)
                    .bind("limit", limit - rows.size())
                    .read(OutboxRows::read));
        }
        return rows;
    }
}

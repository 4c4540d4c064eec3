package io.rabbitoutbox.example;

import io.rabbitoutbox.actions.ActionLog;
import io.rabbitoutbox.actions.Actor;
import io.rabbitoutbox.actions.LoggedAction;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.lookup.Lookup;
import io.rabbitoutbox.lookup.Trace;
import io.rabbitoutbox.parking.Correction;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.parking.Parking;
import io.rabbitoutbox.sent.SentFilter;
import io.rabbitoutbox.sent.SentMessages;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

/** The fragments that the manual quotes. They are only compiled. */
abstract class ManualRecipes {
    void lookUpMendAndResend(JdbcStore store) {
        Trace trace = Lookup.of(store).trace("order-7");

        Correction rightExchange = Correction.none().withExchange("orders");
        Parking.of(store).replay(ParkedFilter.all().withExchange("ordres"), rightExchange);

        SentFilter lastWeek = SentFilter.all().since(Instant.now().minus(Duration.ofDays(7)));
        SentMessages.of(store).resendTo("reporting", lastWeek.withTypes("order.placed", "order.paid"));

        Actor alice = Actor.named("alice").because("INC-42: test order");
        Parking.of(store).by(alice).discard(ParkedFilter.ids(17));
        List<LoggedAction> latest = ActionLog.of(store).list(50);
        System.out.println(trace.events() + " " + latest);
    }
}

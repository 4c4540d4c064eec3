package io.rabbitoutbox.spring.shop;

import static java.time.Duration.ofHours;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rabbitoutbox.Message;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.parking.ParkedMessage;
import io.rabbitoutbox.spring.shop.ShopApplication.Checkout;
import io.rabbitoutbox.spring.shop.ShopApplication.OrderPlaced;
import io.rabbitoutbox.spring.shop.ShopApplication.Purchases;
import io.rabbitoutbox.testkit.OutboxTestKit;
import io.rabbitoutbox.testkit.spring.WithOutboxTestKit;
import java.util.List;
import java.util.NoSuchElementException;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.logging.LoggingSystem;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.transaction.annotation.Transactional;

/** The shop's business rules, on an in-memory H2 and with no broker. */
@SpringBootTest(
        webEnvironment = SpringBootTest.WebEnvironment.NONE,
        properties = {"spring.flyway.enabled=false", "spring.liquibase.enabled=false"})
@WithOutboxTestKit
class BillingTest {
    @Autowired
    OutboxTestKit kit;

    @Autowired
    Checkout checkout;

    @Autowired
    Purchases purchases;

    @Autowired
    MessageType<OrderPlaced> orderPlaced;

    static {
        // The class path has two SLF4J back ends, which Boot's logging set-up refuses.
        System.setProperty(LoggingSystem.SYSTEM_PROPERTY, LoggingSystem.NONE);
    }

    @Test
    void billsAnOrderOnce() {
        long order = checkout.place(4200);
        Message placed = kit.assertEnqueued(orderPlaced, new OrderPlaced(order, 4200));

        kit.deliverTwice("billing", placed);

        assertThat(purchases.findById(order).orElseThrow().billedCents).isEqualTo(4200);
    }

    @Test
    void parksAnUnknownOrderAfterItsRetries() {
        kit.allowFailures(NoSuchElementException.class);
        kit.deliver("billing", orderPlaced.message(new OrderPlaced(-1, 100)));
        kit.assertNothingParked();

        kit.advance(ofHours(1));

        assertThat(kit.parked())
                .singleElement()
                .extracting(ParkedMessage::attempts)
                .isEqualTo(5);
    }

    @RepeatedTest(2)
    void eachTestStartsAfreshAndAFailingListenerFailsIt() {
        assertThat(kit.enqueued()).isEmpty();
        assertThat(kit.parked()).isEmpty();
        checkout.place(1);
        Message unknown = orderPlaced.message(new OrderPlaced(-1, 100));

        assertThatThrownBy(() -> kit.deliver("billing", unknown)).hasCauseInstanceOf(NoSuchElementException.class);
        kit.allowFailures(NoSuchElementException.class).advance(ofHours(1));

        assertThat(kit.parked()).hasSize(1);
    }

    @Test
    @Transactional
    void aTestsOwnTransactionIsRefusedUnlessItIsAllowed() {
        checkout.place(4200);

        assertThat(List.<ThrowingCallable>of(
                        () -> kit.assertNotEnqueued(orderPlaced),
                        kit::assertNothingParked,
                        () -> kit.advance(ofHours(1)),
                        () -> kit.deliver("billing", orderPlaced.message(new OrderPlaced(1, 1)))))
                .allSatisfy(call -> assertThatThrownBy(call).hasMessageContaining("Remove @Transactional"));
        kit.allowOpenTransaction().assertNotEnqueued(orderPlaced);
    }
}

package io.rabbitoutbox.spring.shop;

import static java.time.Duration.ofHours;
import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.Broker;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.parking.ParkedMessage;
import io.rabbitoutbox.spring.shop.ShopApplication.Checkout;
import io.rabbitoutbox.spring.shop.ShopApplication.OrderPlaced;
import io.rabbitoutbox.spring.shop.ShopApplication.Purchases;
import io.rabbitoutbox.testkit.OutboxTestKit;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.context.TestConfiguration;
import org.springframework.context.annotation.Bean;

/** The shop's business rules, on an in-memory H2 and with no broker. */
@SpringBootTest(properties = {"spring.flyway.enabled=false", "spring.liquibase.enabled=false"})
class BillingTest {
    @TestConfiguration
    static class WithoutRabbit {
        @Bean
        OutboxTestKit kit() {
            return OutboxTestKit.create();
        }

        @Bean
        Broker broker(OutboxTestKit kit) {
            return kit.broker();
        }
    }

    @Autowired
    OutboxTestKit kit;

    @Autowired
    Checkout checkout;

    @Autowired
    Purchases purchases;

    @Autowired
    MessageType<OrderPlaced> orderPlaced;

    @Test
    void billsAnOrderOnce() {
        long order = checkout.place(4200);
        Message placed = kit.assertEnqueued(orderPlaced, new OrderPlaced(order, 4200));

        kit.deliverTwice("billing", placed);

        assertThat(purchases.findById(order).orElseThrow().billedCents).isEqualTo(4200);
    }

    @Test
    void parksAnUnknownOrderAfterItsRetries() {
        kit.deliver("billing", orderPlaced.message(new OrderPlaced(-1, 100)));
        kit.assertNothingParked();

        kit.advance(ofHours(1));

        assertThat(kit.parked())
                .singleElement()
                .extracting(ParkedMessage::attempts)
                .isEqualTo(5);
    }
}

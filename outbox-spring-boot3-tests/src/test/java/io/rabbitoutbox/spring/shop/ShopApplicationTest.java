package io.rabbitoutbox.spring.shop;

import static org.assertj.core.api.Assertions.assertThat;

import io.rabbitoutbox.spring.Host;
import org.junit.jupiter.api.Test;

class ShopApplicationTest {
    @Test
    void billsEachCommittedOrderOnceAndNoOther() {
        try (Host shop = Host.whole(ShopApplication.class).start()) {
            ShopApplication.Checkout checkout = shop.bean(ShopApplication.Checkout.class);
            shop.transactions().executeWithoutResult(status -> {
                checkout.place(1);
                status.setRollbackOnly();
            });
            long order = checkout.place(4200);

            Host.eventually()
                    .untilAsserted(() -> assertThat(shop.column("SELECT id || ':' || billed_cents FROM purchase"))
                            .containsExactly(order + ":4200"));
            shop.awaitRows("outbox_message", 0);
            assertThat(shop.rows("outbox_inbox")).isOne();
            assertThat(shop.rows("outbox_parked")).isZero();
        }
    }
}

package io.rabbitoutbox.spring.shop;

import io.rabbitoutbox.MessageType;
import io.rabbitoutbox.spring.JsonCodecs;
import io.rabbitoutbox.spring.OutboxListener;
import io.rabbitoutbox.spring.OutboxTemplate;
import io.rabbitoutbox.topology.Exchange;
import jakarta.persistence.Entity;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.Id;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.jpa.repository.config.EnableJpaRepositories;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

@SpringBootApplication
@EnableJpaRepositories(considerNestedRepositories = true)
public class ShopApplication {
    public static void main(String[] args) {
        SpringApplication.run(ShopApplication.class, args);
    }

    record OrderPlaced(long orderId, long cents) {}

    @Bean
    static MessageType<OrderPlaced> orderPlaced(JsonCodecs json) {
        return MessageType.of(Exchange.topic("orders"), "order.placed", json.of(OrderPlaced.class));
    }

    @Service
    static class Checkout {
        @Autowired
        Purchases purchases;

        @Autowired
        OutboxTemplate outbox;

        @Transactional
        public long place(long cents) {
            Purchase purchase = purchases.save(new Purchase());
            outbox.enqueue(new OrderPlaced(purchase.id, cents));
            return purchase.id;
        }
    }

    @Service
    record Billing(Purchases purchases) {
        @OutboxListener("billing")
        void bill(OrderPlaced order) {
            purchases.findById(order.orderId()).orElseThrow().billedCents += order.cents();
        }
    }

    interface Purchases extends JpaRepository<Purchase, Long> {}

    @Entity(name = "Purchase")
    static class Purchase {
        @Id
        @GeneratedValue
        Long id;

        long billedCents;
    }
}

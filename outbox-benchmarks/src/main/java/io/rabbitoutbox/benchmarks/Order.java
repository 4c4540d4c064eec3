package io.rabbitoutbox.benchmarks;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;

/** The business row, for the contenders that insert it by JPA. */
@Entity(name = "orders")
class Order {
    @Id
    long id;

    String note = "an order";

    static Order of(long id) {
        Order order = new Order();
        order.id = id;
        return order;
    }
}

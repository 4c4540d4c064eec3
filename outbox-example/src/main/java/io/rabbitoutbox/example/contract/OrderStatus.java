package io.rabbitoutbox.example.contract;

/** What the order service knows of an order. Only {@link #UNPAID} ever changes to another status. */
public enum OrderStatus {
    UNPAID,
    PAID,
    CANCELLED,
    ABSENT
}

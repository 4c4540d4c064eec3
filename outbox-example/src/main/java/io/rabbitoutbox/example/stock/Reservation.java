package io.rabbitoutbox.example.stock;

/** The state of an order's reservation. Only {@link #HELD} ever changes to another. */
public enum Reservation {
    HELD,
    SOLD,
    RELEASED_BY_EVENT,
    RELEASED_BY_CHECK
}

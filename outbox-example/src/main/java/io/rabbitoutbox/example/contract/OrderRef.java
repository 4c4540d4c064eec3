package io.rabbitoutbox.example.contract;

/** The payload of a message that only names an order. */
public record OrderRef(String id) {}

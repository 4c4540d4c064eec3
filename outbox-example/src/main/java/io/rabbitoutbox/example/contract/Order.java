package io.rabbitoutbox.example.contract;

/** An order for some units of one product. */
public record Order(String id, String product, int quantity) {}

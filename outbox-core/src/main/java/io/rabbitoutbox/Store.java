package io.rabbitoutbox;

/** A service's outbox, inbox and parking tables. */
public interface Store {
    /** The part of the store that implements one of the library's ports. Applications do not call this. */
    <T> T port(Class<T> type);
}

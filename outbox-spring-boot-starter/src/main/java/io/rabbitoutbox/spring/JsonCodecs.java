package io.rabbitoutbox.spring;

import io.rabbitoutbox.Codec;
import io.rabbitoutbox.MessageType;

/**
 * Makes JSON codecs for the {@link MessageType} beans. The starter's own bean uses the application's JSON mapper, with the
 * checks of {@link Codec#json(Class)}.
 */
public interface JsonCodecs {
    /** The codec of a payload class. */
    <T> Codec<T> of(Class<T> type);
}

package io.rabbitoutbox.spi;

/** A codec whose messages name their class in a header, as Spring AMQP's do. Types with such codecs can share a name. */
public interface TypeIdCodec {
    /** The header. Its value is only ever compared, and no class is loaded by it. */
    String HEADER = "__TypeId__";

    /** The header's value for this codec's payloads. */
    String typeId();
}

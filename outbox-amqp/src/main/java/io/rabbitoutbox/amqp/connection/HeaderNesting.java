package io.rabbitoutbox.amqp.connection;

import java.nio.ByteBuffer;

/**
 * Turns header values that are nested too deep for the client into byte arrays. On the wire a table, a list and a byte
 * array are all a length and its bytes, so only the type's letter changes.
 */
public final class HeaderNesting {
    private static final int MAX_DEPTH = 32;

    /** The flags come after the class, the weight and the body's size. */
    private static final int FLAGS_AT = 12;

    private static final int CONTENT_TYPE = 1 << 15;
    private static final int CONTENT_ENCODING = 1 << 14;
    private static final int HEADERS = 1 << 13;

    private HeaderNesting() {}

    /** Changes the payload of a content header frame in place. The broker has parsed it, so it is well formed. */
    public static void limit(byte[] payload) {
        ByteBuffer in = ByteBuffer.wrap(payload).position(FLAGS_AT);
        int flags = in.getShort();
        if ((flags & HEADERS) != 0) {
            for (int texts = Integer.bitCount(flags & (CONTENT_TYPE | CONTENT_ENCODING)); texts > 0; texts--) {
                skip(in, Byte.toUnsignedInt(in.get()));
            }
            values(in, true, 0);
        }
    }

    private static void values(ByteBuffer in, boolean named, int depth) {
        int length = in.getInt();
        int end = in.position() + length;
        while (in.position() < end) {
            if (named) {
                skip(in, Byte.toUnsignedInt(in.get()));
            }
            byte type = in.get();
            if ((type == 'F' || type == 'A') && depth == MAX_DEPTH) {
                type = 'x';
                in.put(in.position() - 1, type);
            }
            switch (type) {
                case 'F', 'A' -> values(in, type == 'F', depth + 1);
                case 'S', 'x' -> skip(in, in.getInt());
                case 'V' -> {}
                case 't', 'b', 'B' -> skip(in, 1);
                case 's', 'u' -> skip(in, 2);
                case 'I', 'i', 'f' -> skip(in, 4);
                case 'D' -> skip(in, 5);
                case 'l', 'd', 'T' -> skip(in, 8);
                default -> in.position(end);
            }
        }
    }

    private static void skip(ByteBuffer in, int bytes) {
        in.position(in.position() + bytes);
    }
}

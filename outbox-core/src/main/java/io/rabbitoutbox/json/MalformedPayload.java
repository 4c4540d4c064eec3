package io.rabbitoutbox.json;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Bytes that are not in the codec's format at all, so that no other version of the payload's type could read them. */
public final class MalformedPayload extends IOException {
    private static final long serialVersionUID = 1;

    public MalformedPayload(String reason, @Nullable Throwable cause) {
        super(reason, cause);
    }
}

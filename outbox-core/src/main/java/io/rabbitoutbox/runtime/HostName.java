package io.rabbitoutbox.runtime;

import io.rabbitoutbox.text.Text;
import java.net.InetAddress;
import java.net.UnknownHostException;

/** The name by which operators know the machine or container of this process. */
public final class HostName {
    /** It is found at its first use, since that can wait for a name server. */
    public static final String OWN = Text.storable(find(), 255);

    private HostName() {}

    private static String find() {
        String given = System.getenv("HOSTNAME");
        try {
            return given == null || given.isBlank() ? InetAddress.getLocalHost().getHostName() : given;
        } catch (UnknownHostException e) {
            // A name that does not resolve is still at the start of the message.
            return String.valueOf(e.getMessage()).replaceFirst("(?s):.*", "");
        }
    }
}

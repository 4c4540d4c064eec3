package io.rabbitoutbox.control;

import java.util.Map;

/** A binding that a subscription has made. */
public interface BindingInfo {
    /** The queue that it leads to. */
    String queue();

    /** The exchange that it takes messages from. */
    String exchange();

    /** The routing key or topic pattern. */
    String key();

    /** For a headers exchange, the headers to match and {@code x-match}. */
    Map<String, Object> arguments();
}

package io.rabbitoutbox.actions;

import static java.util.Objects.requireNonNull;

import io.rabbitoutbox.text.Text;
import io.rabbitoutbox.validation.Problems;
import org.jspecify.annotations.Nullable;

/** Who takes an action and why, as the {@linkplain ActionLog log} will show it. It is immutable, and proves no identity. */
public final class Actor {
    private static final int NAME_CHARS = 200;
    private static final int REASON_CHARS = 1000;

    private final String name;
    private final @Nullable String reason;

    private Actor(String name, @Nullable String reason) {
        this.name = name;
        this.reason = reason;
    }

    /**
     * A person or a program. The name is cut to 200 characters.
     *
     * @throws IllegalArgumentException if it is blank
     */
    public static Actor named(String name) {
        new Problems("Actor")
                .check(!requireNonNull(name, "name").isBlank(), "the name is empty")
                .throwIfAny();
        return new Actor(Text.storable(name, NAME_CHARS), null);
    }

    /** The operating system's user that runs this process. An action that is given no actor is logged under it. */
    public static Actor systemUser() {
        String user = System.getProperty("user.name", "");
        return named(user.isBlank() ? "unknown" : user);
    }

    /** The same actor with a reason, which is cut to 1,000 characters. A blank one is none. */
    public Actor because(@Nullable String reason) {
        return new Actor(name, reason == null || reason.isBlank() ? null : Text.storable(reason, REASON_CHARS));
    }

    /** Who acts. */
    public String name() {
        return name;
    }

    /** Why. */
    public @Nullable String reason() {
        return reason;
    }

    @Override
    public String toString() {
        return "actor " + Text.quote(name);
    }
}

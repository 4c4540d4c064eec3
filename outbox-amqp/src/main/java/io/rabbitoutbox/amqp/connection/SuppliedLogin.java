package io.rabbitoutbox.amqp.connection;

import static java.util.Objects.requireNonNull;

import com.rabbitmq.client.impl.CredentialsProvider;
import java.util.function.Supplier;

/** A login that is read anew for each connection. */
public record SuppliedLogin(Supplier<String> user, Supplier<String> password) implements CredentialsProvider {
    @Override
    public String getUsername() {
        return requireNonNull(user.get(), "The supplier of the user returned null");
    }

    @Override
    public String getPassword() {
        return requireNonNull(password.get(), "The supplier of the password returned null");
    }
}

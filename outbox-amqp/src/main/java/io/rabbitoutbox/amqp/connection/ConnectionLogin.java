package io.rabbitoutbox.amqp.connection;

import com.rabbitmq.client.impl.CredentialsProvider;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Passes a provider's login to one connection, and remembers what that connection was last given. */
final class ConnectionLogin implements CredentialsProvider {
    private final CredentialsProvider provider;
    private volatile String user = "";
    private volatile String password = "";

    ConnectionLogin(CredentialsProvider provider) {
        this.provider = provider;
    }

    CredentialsProvider lastGiven() {
        return new SuppliedLogin(() -> user, () -> password);
    }

    @Override
    public String getUsername() {
        user = provider.getUsername();
        return user;
    }

    @Override
    public String getPassword() {
        password = provider.getPassword();
        return password;
    }

    @Override
    public @Nullable Duration getTimeBeforeExpiration() {
        return provider.getTimeBeforeExpiration();
    }

    @Override
    public void refresh() {
        provider.refresh();
    }
}

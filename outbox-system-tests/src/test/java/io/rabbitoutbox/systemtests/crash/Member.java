package io.rabbitoutbox.systemtests.crash;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.rabbitoutbox.Codec;
import io.rabbitoutbox.Health;
import io.rabbitoutbox.Outbox;
import io.rabbitoutbox.amqp.Rabbit;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.topology.Exchange;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.sql.DataSource;

/** The main class of a writer, relay or subscriber process. It runs until it is killed. */
final class Member {
    static final String VARIABLE = "CRASH_MEMBER";
    static final Codec<Settings> SETTINGS = Codec.json(Settings.class);

    /**
     * What a process is told.
     *
     * @param seat which of its role's processes it is; a restart keeps this
     * @param process a number that no other process of the run has had
     */
    record Settings(Role role, int seat, int process, String folder, Scenario scenario, Login login, String amqpUri) {}

    record Login(String url, String user, String password) {
        HikariDataSource pool(int least, int most) {
            HikariConfig config = new HikariConfig();
            config.setJdbcUrl(url);
            config.setUsername(user);
            config.setPassword(password);
            config.setMinimumIdle(least);
            config.setMaximumPoolSize(most);
            config.setInitializationFailTimeout(-1);
            return new HikariDataSource(config);
        }
    }

    private Member() {}

    public static void main(String[] arguments) throws Exception {
        Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> {
            failure.printStackTrace();
            Runtime.getRuntime().halt(1);
        });
        Settings settings = SETTINGS.decode(System.getenv(VARIABLE).getBytes(UTF_8));
        RunFolder folder = new RunFolder(Path.of(settings.folder()));
        MeterRegistry meters = new SimpleMeterRegistry();
        DataSource pool = settings.login().pool(settings.role().poolSize, settings.role().poolSize);
        JdbcStore store = JdbcStore.builder(pool)
                .meterRegistry(meters)
                .keepSent(Duration.ofDays(1))
                .build();
        List<Supplier<Health>> parts = switch (settings.role()) {
            case WRITER -> {
                new Traffic(settings, folder, pool, Outbox.of(store)).start();
                yield List.of();
            }
            case RELAY -> List.of(relay(settings, folder.run(), store)::health);
            case SUBSCRIBER -> new Handlers(folder).subscribe(store, Rabbit.of(settings.amqpUri()));
        };
        Vitals.reportForEver(folder.vitals(settings.process()), meters, parts);
    }

    private static Relay relay(Settings settings, String run, JdbcStore store) {
        Scenario scenario = settings.scenario();
        return Relay.builder(store, scenario.sabotage().wrap(Rabbit.of(settings.amqpUri())))
                .declare(
                        Stream.of(Flow.values()).map(flow -> flow.exchange(run)).toArray(Exchange[]::new))
                .partitions(scenario.copies())
                // The default ladder would leave a message that met a deleted exchange waiting for minutes.
                .retryDelays(Collections.nCopies(120, Duration.ofSeconds(1)).toArray(Duration[]::new))
                .build()
                .start();
    }
}

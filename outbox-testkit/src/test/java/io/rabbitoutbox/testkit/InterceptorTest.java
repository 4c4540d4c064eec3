package io.rabbitoutbox.testkit;

import static io.rabbitoutbox.testkit.Fixture.ERASED;
import static io.rabbitoutbox.testkit.Fixture.NOTES;
import static io.rabbitoutbox.testkit.Fixture.WRITTEN;
import static io.rabbitoutbox.testkit.Fixture.written;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.tuple;

import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.observation.transport.ReceiverContext;
import io.rabbitoutbox.Interceptor;
import io.rabbitoutbox.Message;
import io.rabbitoutbox.Outbox;
import io.rabbitoutbox.jdbc.JdbcStore;
import io.rabbitoutbox.jdbc.JdbiOutbox;
import io.rabbitoutbox.parking.ParkCause;
import io.rabbitoutbox.parking.ParkedFilter;
import io.rabbitoutbox.parking.ParkedMessage;
import io.rabbitoutbox.parking.Parking;
import io.rabbitoutbox.relay.Relay;
import io.rabbitoutbox.runtime.Errors;
import io.rabbitoutbox.servers.Database;
import io.rabbitoutbox.subscription.Delivery;
import io.rabbitoutbox.subscription.PermanentFailure;
import io.rabbitoutbox.subscription.Subscription;
import io.rabbitoutbox.testkit.Fixture.Note;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.FutureTask;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.jdbi.v3.core.Jdbi;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class InterceptorTest {
    private static final Message ANSWER = Message.to("", "answers", new byte[0]).withDelay(ofDays(100));

    private interface Around {
        void run(Interceptor.Handling handling) throws Exception;
    }

    @AutoClose
    private final Fixture service = new Fixture(Database.h2());

    private final OutboxTestKit kit = service.kit;
    private final List<String> events = new ArrayList<>();
    private JdbcStore store = service.store;

    @Test
    void interceptorsNestInTheirOrderAroundTheCommitAndAroundTheHandler() {
        use(
                aroundTransaction(handling -> {
                    events.add(handling.subscription() + " " + handling.connection() + " " + inboxRows());
                    handling.proceed();
                    events.add("committed " + inboxRows());
                }),
                aroundHandler(handling -> {
                    events.add("auto-commit " + handling.connection().getAutoCommit());
                    handling.proceed();
                    events.add("returned " + inboxRows());
                }),
                aroundHandler(handling -> {
                    events.add("inner");
                    handling.proceed();
                }));
        start(reader().on(WRITTEN, this::note));

        kit.deliver("reader", written("a"));

        assertThat(events)
                .containsExactly("reader null 0", "auto-commit false", "inner", "a", "returned 0", "committed 1");
    }

    @Test
    void whatAHandlerEnqueuesInheritsWhatItLacks() {
        use();
        Message cause = ofTenant("t1", "a")
                .withId("cause")
                .withCorrelationId("process")
                .withHeader("causation-id", "earlier")
                .withHeader("private", "x");
        start(reader().on(
                        WRITTEN,
                        (delivery, transaction) -> Outbox.of(service.store)
                                .enqueue(
                                        transaction,
                                        List.of(
                                                ANSWER,
                                                ANSWER.withHeader("tenant", "t2")
                                                        .withCorrelationId("own")
                                                        .withHeader("causation-id", "other"),
                                                ANSWER.withHeaders(cause.headers()),
                                                ANSWER.withHeaders(cause.headers())
                                                        .withId("cause")))));

        kit.deliver("reader", cause);
        enqueue(ANSWER);

        assertThat(kit.enqueued())
                .extracting(
                        message -> message.headers().get("tenant"),
                        Message::correlationId,
                        message -> message.headers().get("causation-id"))
                .containsExactly(
                        tuple("t1", "process", "cause"),
                        tuple("t2", "own", "other"),
                        tuple("t1", "process", "cause"),
                        tuple("t1", "process", "earlier"),
                        tuple(null, null, null));
        assertThat(kit.enqueued().get(0).headers()).doesNotContainKey("private");
    }

    @Test
    void aForeignIdOrCorrelationIdThatCouldNotBeSentDoesNotFailTheHandler() {
        start(reader().idFrom(message -> "x".repeat(70_000))
                .on(WRITTEN, (delivery, transaction) -> Outbox.of(store).enqueue(transaction, ANSWER)));

        kit.deliver("reader", written("a").withCorrelationId("\uFFFD".repeat(200)));

        assertThat(kit.enqueued().get(0).correlationId()).isNull();
        assertThat(kit.enqueued().get(0).headers().get("causation-id"))
                .asString()
                .startsWith("sha256:");
    }

    @Test
    void aBatchHasOneTenantAndKeepsTheOrderOfEachKey() {
        use(aroundTransaction(handling -> {
            events.add(handling.header("tenant") + ":");
            handling.proceed();
        }));
        start(reader().ordered().onBatch(WRITTEN, (deliveries, transaction) -> {
            deliveries.forEach(delivery -> note(delivery, transaction));
            Outbox.of(store).enqueue(transaction, ANSWER);
        }));

        enqueue(
                ofTenant("t1", "a").withId("a"),
                ofTenant("t2", "b"),
                ofTenant("t1", "c"),
                written("d").withId("d"),
                ofTenant("t2", "k1").withOrderingKey("k"),
                ofTenant("t1", "k2").withOrderingKey("k").withId("k2"));
        kit.forgetEnqueued();
        kit.flush();

        assertThat(String.join(" ", events)).isEqualTo("t1: a c t2: b k1 null: d t1: k2");
        assertThat(kit.enqueued())
                .extracting(
                        message -> message.headers().get("tenant"),
                        message -> message.headers().get("causation-id"))
                .containsExactly(tuple("t1", null), tuple("t2", null), tuple(null, "d"), tuple("t1", "k2"));
    }

    @Test
    void eachCallInASharedTransactionHasItsOwnCauseAndTrace() {
        ObservationRegistry observations = ObservationRegistry.create();
        observations.observationConfig().observationHandler(context -> true);
        store = JdbcStore.builder(service.pool)
                .observationRegistry(observations)
                .build();
        Subscription.Builder reader = reader();
        Stream.of(WRITTEN, ERASED)
                .forEach(type -> reader.onBatch(type, (deliveries, transaction) -> {
                    Observation span = observations.getCurrentObservation();
                    events.add(((Message) ((ReceiverContext<?>) span.getContext()).getCarrier()).id() + " in "
                            + (span.getContext().getParentObservation() == null ? "nothing" : "the first"));
                    Outbox.of(store).enqueue(transaction, ANSWER);
                }));
        start(reader);

        enqueue(written("").withId("a"), ERASED.message(new Note("")).withId("b"));
        kit.forgetEnqueued();
        kit.flush();

        assertThat(events).containsExactly("a in nothing", "b in the first");
        assertThat(kit.enqueued())
                .extracting(message -> message.headers().get("causation-id"))
                .containsExactly("a", "b");
    }

    @Test
    void ordinaryHandlersShareATransactionOnlyWithTheirOwnTenant() {
        List<List<Object>> tenants = new ArrayList<>();
        use(aroundTransaction(handling -> {
            tenants.add(handling.messages().stream()
                    .map(message -> message.headers().get("tenant"))
                    .toList());
            handling.proceed();
        }));
        start(reader().shareTransactions(true)
                .on(
                        WRITTEN,
                        (delivery, transaction) ->
                                Outbox.of(store).enqueue(transaction, ANSWER.withType(delivery.id()))));

        enqueue(IntStream.range(0, 40)
                .mapToObj(n -> ofTenant("t" + n % 2, "").withId("t" + n % 2 + "-" + n))
                .toArray(Message[]::new));
        kit.forgetEnqueued();
        kit.flush();

        assertThat(tenants)
                .anyMatch(ofOne -> ofOne.size() > 1)
                .allMatch(ofOne -> Set.copyOf(ofOne).size() == 1);
        assertThat(kit.enqueued())
                .hasSize(40)
                .allSatisfy(answer -> assertThat(answer.headers())
                        .containsEntry("causation-id", answer.type())
                        .containsEntry("tenant", answer.type().substring(0, 2)));
    }

    @Test
    void anExternalHandlerHasItsContextAlsoFromAHoldAndAfterAReplay() {
        use(aroundTransaction(handling -> {
            events.add(handling.header("tenant"));
            handling.proceed();
        }));
        start(reader().ordered().onExternal(WRITTEN, delivery -> {
            if (events.size() < 3) {
                throw new IOException();
            }
            enqueue(ANSWER);
        }));

        kit.allowFailures(IOException.class)
                .deliver("reader", ofTenant("t1", "a").withOrderingKey("k"));
        kit.advance(ofSeconds(2));
        Parking.of(store).replay(ParkedFilter.all());
        kit.flush();

        assertThat(events).containsExactly("t1", "t1", "t1");
        assertThat(kit.enqueued().get(0).headers()).containsEntry("tenant", "t1");
    }

    static Stream<Interceptor> faulty() {
        return Stream.<Around>of(
                        handling -> {},
                        handling -> {
                            throw new StackOverflowError();
                        },
                        handling -> handling.header("not passed"),
                        handling -> {
                            FutureTask<?> elsewhere = new FutureTask<>(() -> {
                                handling.proceed();
                                return null;
                            });
                            new Thread(elsewhere).start();
                            elsewhere.get();
                        })
                .flatMap(around -> Stream.of(aroundTransaction(around), aroundHandler(around)));
    }

    @ParameterizedTest
    @MethodSource("faulty")
    void anInterceptorThatDoesNotProceedFailsTheAttempt(Interceptor faulty) {
        use(faulty);
        start(reader().ordered().on(WRITTEN, this::note).onExternal(ERASED, delivery -> note(delivery, null)));
        kit.allowFailures(Throwable.class);

        kit.deliver("reader", written("a").withOrderingKey("k"));
        kit.deliver("reader", written("follower").withOrderingKey("k"));
        kit.deliver("reader", ERASED.message(new Note("external")));
        kit.advance(ofSeconds(2));

        assertThat(events).isEmpty();
        assertThat(inboxRows()).isZero();
        assertThat(kit.parked())
                .extracting(ParkedMessage::cause, ParkedMessage::attempts)
                .containsExactly(tuple(ParkCause.EXHAUSTED, 2), tuple(ParkCause.EXHAUSTED, 2));
    }

    @Test
    void theLogIsToldWhatAnInterceptorHasDoneWrong() {
        use(aroundHandler(handling -> handling.header(handling.messages().get(0).id())));
        start(reader().retryDelays().on(WRITTEN, this::note));

        assertThat(logged(() -> kit.deliver("reader", written("a").withId("region"))))
                .contains("'region'", "outbox.pass-headers");
        assertThat(logged(() -> kit.deliver("reader", written("b").withId("tenant"))))
                .contains("returned without proceeding");
    }

    private static String logged(ThrowingCallable attempt) {
        return Errors.summary(catchThrowable(attempt).getCause());
    }

    @Test
    void catchingAFailureOrProceedingAgainCommitsNothing() {
        Around swallowing = handling -> {
            for (int tries = 0; tries < 2; tries++) {
                try {
                    handling.proceed();
                } catch (Exception e) {
                    events.add(e.getClass().getSimpleName());
                }
            }
        };
        use(aroundTransaction(swallowing), aroundHandler(swallowing));
        start(reader().retryDelays().on(WRITTEN, (delivery, transaction) -> {
            Outbox.of(store).enqueue(transaction, ANSWER);
            throw new IOException("planned");
        }));

        kit.allowFailures(IOException.class).deliver("reader", written("a"));

        assertThat(events)
                .containsExactly("IOException", "IllegalStateException", "IOException", "IllegalStateException");
        assertThat(kit.enqueued()).isEmpty();
        assertThat(kit.parked().get(0).error()).startsWith("java.io.IOException: planned");
    }

    @Test
    void anInterceptorCanReplaceAFailureButNotACommit() {
        use(aroundTransaction(handling -> {
            try {
                handling.proceed();
            } catch (IOException e) {
                throw new PermanentFailure("translated", e);
            }
            throw new ArithmeticException();
        }));
        start(reader().on(WRITTEN, this::note).on(ERASED, (delivery, transaction) -> {
            throw new IOException();
        }));

        assertThatThrownBy(() -> kit.deliver("reader", written("a"))).hasCauseInstanceOf(ArithmeticException.class);
        kit.allowFailures(IOException.class).deliver("reader", ERASED.message(new Note("b")));
        kit.advance(ofDays(1));

        assertThat(events).containsExactly("a");
        assertThat(kit.parked()).extracting(ParkedMessage::cause).containsExactly(ParkCause.PERMANENT);
    }

    @Test
    void anEnqueueIsChangedBeforeItIsCheckedAndCannotBeSkippedUnnoticed() {
        use(changing(message -> message.withHeader("seen", message.id())));
        kit.watch(store);
        String id = enqueue(ANSWER).get(0);
        assertThat(kit.enqueued().get(0).headers()).containsEntry("seen", id);

        use(changing(message -> message.withId("own")));
        assertThat(enqueue(ANSWER)).containsExactly("own");

        use(changing(message -> message.withPriority(-1)));
        assertThatThrownBy(() -> enqueue(ANSWER)).hasMessageContaining("priority");

        use(new Interceptor() {
            @Override
            public void aroundEnqueue(Enqueueing enqueueing) {}
        });
        assertThatThrownBy(() -> enqueue(ANSWER)).hasMessageContaining("returned without proceeding");
        assertThat(kit.enqueued()).hasSize(2);
    }

    @Test
    void theLibrarysOwnHeadersCannotBePassed() {
        assertThatThrownBy(JdbcStore.builder(service.pool).passHeaders("causation-id")::build)
                .hasMessageContaining("passHeaders has causation-id");
    }

    private void use(Interceptor... interceptors) {
        JdbcStore.Builder builder = JdbcStore.builder(service.pool).passHeaders("tenant");
        Stream.of(interceptors).forEach(builder::interceptor);
        store = builder.build();
    }

    private Subscription.Builder reader() {
        return Subscription.builder("reader", store, kit.broker()).retryDelays(ofSeconds(1));
    }

    private void start(Subscription.Builder reader) {
        reader.build().start();
        Relay.builder(store, kit.broker()).declare(NOTES).build().start();
    }

    private void note(Delivery<Note> delivery, Connection transaction) {
        events.add(delivery.payload().text());
    }

    private List<String> enqueue(Message... messages) {
        return Jdbi.create(service.pool)
                .inTransaction(handle -> JdbiOutbox.of(store).enqueue(handle, List.of(messages)));
    }

    private int inboxRows() {
        return Jdbi.create(service.pool)
                .withHandle(handle -> handle.select("SELECT COUNT(*) FROM outbox_inbox")
                        .mapTo(int.class)
                        .one());
    }

    private static Message ofTenant(String tenant, String text) {
        return written(text).withHeader("tenant", tenant);
    }

    private static Interceptor aroundTransaction(Around around) {
        return new Interceptor() {
            @Override
            public void aroundTransaction(Handling handling) throws Exception {
                around.run(handling);
            }
        };
    }

    private static Interceptor aroundHandler(Around around) {
        return new Interceptor() {
            @Override
            public void aroundHandler(Handling handling) throws Exception {
                around.run(handling);
            }
        };
    }

    private static Interceptor changing(UnaryOperator<Message> change) {
        return new Interceptor() {
            @Override
            public void aroundEnqueue(Enqueueing enqueueing) throws SQLException {
                enqueueing.proceed(change);
            }
        };
    }
}

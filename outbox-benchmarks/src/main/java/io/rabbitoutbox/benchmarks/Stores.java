package io.rabbitoutbox.benchmarks;

import brave.Tracing;
import brave.handler.SpanHandler;
import io.micrometer.core.instrument.observation.DefaultMeterObservationHandler;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.micrometer.tracing.brave.bridge.BraveCurrentTraceContext;
import io.micrometer.tracing.brave.bridge.BravePropagator;
import io.micrometer.tracing.brave.bridge.BraveTracer;
import io.micrometer.tracing.handler.PropagatingReceiverTracingObservationHandler;
import io.micrometer.tracing.handler.PropagatingSenderTracingObservationHandler;
import io.rabbitoutbox.Interceptor;
import io.rabbitoutbox.jdbc.JdbcStore;
import java.time.Duration;

/** Makes our store and its tables. One that is {@code observed} has Prometheus's meters and traces every message. */
final class Stores {
    private Stores() {}

    static JdbcStore of(Rig rig) {
        JdbcStore.Builder builder = JdbcStore.builder(rig.pool);
        if (rig.settings.is("observed")) {
            Observed.observe(builder);
        }
        if (rig.settings.is("intercepted")) {
            builder.interceptor(new Interceptor() {}).passHeaders("tenant");
        }
        if (rig.settings.is("keepSent")) {
            builder.keepSent(Duration.ofDays(7));
        }
        return builder.build().migrateWithoutFlyway();
    }

    /** A class of its own, because the peers' class paths have no tracer. */
    private static final class Observed {
        static void observe(JdbcStore.Builder builder) {
            PrometheusMeterRegistry meters = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
            // The spans are recorded and then dropped, since exporting them is not the library's cost.
            Tracing brave =
                    Tracing.newBuilder().addSpanHandler(new SpanHandler() {}).build();
            BraveTracer tracer =
                    new BraveTracer(brave.tracer(), new BraveCurrentTraceContext(brave.currentTraceContext()));
            BravePropagator propagator = new BravePropagator(brave);
            ObservationRegistry observations = ObservationRegistry.create();
            observations
                    .observationConfig()
                    .observationHandler(new PropagatingSenderTracingObservationHandler<>(tracer, propagator))
                    .observationHandler(new PropagatingReceiverTracingObservationHandler<>(tracer, propagator))
                    .observationHandler(
                            DefaultMeterObservationHandler.builder(meters).build());
            builder.meterRegistry(meters).observationRegistry(observations);
        }
    }
}

package io.rabbitoutbox.sidecar.web;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.rabbitoutbox.OutboxException;
import io.rabbitoutbox.SetupException;
import io.rabbitoutbox.logging.Printable;
import io.rabbitoutbox.sidecar.text.Advice;
import io.rabbitoutbox.sidecar.worker.Worker;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Routes requests to metrics, health, the dashboard's files and its API. */
public final class WebServer implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(WebServer.class);
    private static final Set<String> PROBES = Set.of("/metrics", "/health/live", "/health/ready");

    private static final Map<String, String> HEADERS = Map.of(
            "Content-Security-Policy",
            "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self';"
                    + " base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
                    + " require-trusted-types-for 'script'; trusted-types lit-html",
            "X-Content-Type-Options",
            "nosniff",
            "Cross-Origin-Resource-Policy",
            "same-origin",
            "Referrer-Policy",
            "same-origin",
            "Cache-Control",
            "no-store");

    private final HttpServer server;
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final Access access;
    private final List<Worker> workers;
    private final PrometheusMeterRegistry meters;
    private final Api api;

    /** Takes the port, and answers nothing until it is started. */
    public WebServer(InetSocketAddress address, Access access, List<Worker> workers, PrometheusMeterRegistry meters) {
        this.access = access;
        this.workers = workers;
        this.meters = meters;
        this.api = new Api(workers, access);
        // The JDK's server has no other way to bound its threads and the time for which a slow client can keep one.
        System.setProperty("jdk.httpserver.maxConnections", "256");
        System.setProperty("sun.net.httpserver.maxReqTime", "10");
        System.setProperty("sun.net.httpserver.nodelay", "true");
        try {
            server = HttpServer.create(address, 0);
        } catch (IOException e) {
            throw new SetupException(
                    SetupException.Code.OTHER,
                    "Cannot listen on " + address.getHostString() + ":" + address.getPort() + ": " + e.getMessage()
                            + ".",
                    "Change http.port (OUTBOX_HTTP_PORT) or http.host.");
        }
    }

    public void start() {
        server.setExecutor(threads);
        server.createContext("/", this::serve);
        server.start();
    }

    public String url() {
        String host = server.getAddress().getAddress().getHostAddress();
        return "http://" + (host.contains(":") ? "[" + host + "]" : host) + ":"
                + server.getAddress().getPort();
    }

    @Override
    public void close() {
        server.stop(0);
        threads.shutdown();
    }

    private void serve(HttpExchange exchange) throws IOException {
        try (exchange) {
            Response response = answer(exchange);
            Headers headers = exchange.getResponseHeaders();
            HEADERS.forEach(headers::set);
            headers.set("Content-Type", response.contentType());
            if (response.status() == 401) {
                headers.set("WWW-Authenticate", "Bearer");
            }
            boolean empty =
                    response.body().length == 0 || exchange.getRequestMethod().equals("HEAD");
            exchange.sendResponseHeaders(response.status(), empty ? -1 : response.body().length);
            if (!empty) {
                exchange.getResponseBody().write(response.body());
            }
        }
    }

    private Response answer(HttpExchange exchange) throws IOException {
        try {
            return route(exchange);
        } catch (Refusal e) {
            return Response.text(e.status, String.valueOf(e.getMessage()));
        } catch (IllegalArgumentException e) {
            return Response.text(400, String.valueOf(e.getMessage()));
        } catch (OutboxException e) {
            return Response.text(503, Advice.of(e));
        } catch (RuntimeException e) {
            LOG.error("A request failed", Printable.redacted(e));
            return Response.text(500, "The request failed; the sidecar's log has the cause.");
        }
    }

    private Response route(HttpExchange exchange) throws IOException {
        String path = exchange.getRequestURI().getPath();
        Headers headers = exchange.getRequestHeaders();
        Optional<Response> foreign = access.checkSite(headers, PROBES.contains(path));
        if (foreign.isPresent()) {
            return foreign.get();
        }
        workers.forEach(Worker::asked);
        Optional<Response> locked = access.checkToken(headers);
        if (path.startsWith("/api/")) {
            return locked.isPresent() ? locked.get() : api.answer(exchange);
        } else if (!List.of("GET", "HEAD").contains(exchange.getRequestMethod())) {
            return Response.text(405, "Use GET.");
        }
        return switch (path) {
            case "/metrics" ->
                new Response(
                        200,
                        "text/plain; version=0.0.4; charset=utf-8",
                        meters.scrape().getBytes(UTF_8));
            case "/health/live" -> Response.text(200, "live");
            case "/health/ready" -> readiness();
            default -> access.hasDashboard() ? PageFiles.at(path, locked.isPresent()) : locked.orElseThrow();
        };
    }

    private Response readiness() {
        List<String> problems = workers.stream()
                .flatMap(
                        worker -> worker.problems().stream().map(problem -> worker.outbox.config.name + ": " + problem))
                .toList();
        return problems.isEmpty() ? Response.text(200, "ready") : Response.text(503, String.join("\n", problems));
    }
}

package io.rabbitoutbox.sidecar.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.sun.net.httpserver.Headers;
import java.security.MessageDigest;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** Decides who gets an answer. The token travels in a header and never in a cookie, so no other site can borrow it. */
public record Access(boolean onLoopback, Optional<String> token) {
    private static final Pattern LOOPBACK = Pattern.compile("(?i)(localhost|127(\\.\\d{1,3}){3}|\\[[0:]+1])(:\\d+)?");

    public boolean hasDashboard() {
        return onLoopback || token.isPresent();
    }

    /** Refuses what another site's page sends, whatever the path. */
    Optional<Response> checkSite(Headers headers, boolean isProbe) {
        String host = requireNonNullElse(headers.getFirst("Host"), "");
        String origin = headers.getFirst("Origin");
        // A site that points its own name at 127.0.0.1 passes the browser's checks, so the Host header or a token must
        // stop it.
        if (onLoopback
                && (isProbe || token.isEmpty())
                && !LOOPBACK.matcher(host).matches()) {
            return refusal(403, "Use localhost or 127.0.0.1. Behind a proxy, the dashboard needs http.token.");
        }
        boolean foreign = origin != null
                && !origin.equalsIgnoreCase("http://" + host)
                && !origin.equalsIgnoreCase("https://" + host);
        boolean embedded =
                List.of("cross-site", "same-site").contains(requireNonNullElse(headers.getFirst("Sec-Fetch-Site"), ""))
                        && !"document".equals(headers.getFirst("Sec-Fetch-Dest"));
        return foreign || embedded ? refusal(403, "Requests from another site are refused.") : Optional.empty();
    }

    Optional<Response> checkToken(Headers headers) {
        if (!hasDashboard()) {
            return refusal(403, "On this address the dashboard needs a token. Set OUTBOX_HTTP_TOKEN and restart.");
        }
        byte[] given = requireNonNullElse(headers.getFirst("Authorization"), "").getBytes(UTF_8);
        return token.filter(secret -> !MessageDigest.isEqual(given, ("Bearer " + secret).getBytes(UTF_8)))
                .flatMap(secret -> refusal(401, "Send the token in the header Authorization: Bearer <token>."));
    }

    @Override
    public String toString() {
        return token.isPresent() ? "by token" : onLoopback ? "on loopback" : "closed";
    }

    private static Optional<Response> refusal(int status, String text) {
        return Optional.of(Response.text(status, text));
    }
}

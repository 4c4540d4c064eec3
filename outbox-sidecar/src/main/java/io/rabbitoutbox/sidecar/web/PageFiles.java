package io.rabbitoutbox.sidecar.web;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.Properties;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Serves the dashboard's own files, and those of its view library, from the class path. They hold no data. */
final class PageFiles {
    /** Every page has the same document, whose script reads the address. */
    private static final Pattern PAGE = Pattern.compile("/[a-z]*");

    private static final Pattern FILE = Pattern.compile("/(lit/)?((?:[a-z]+/)?[a-z-]+\\.(js|css|svg))");
    private static final Map<String, String> TYPES =
            Map.of("js", "text/javascript; charset=utf-8", "css", "text/css; charset=utf-8", "svg", "image/svg+xml");
    private static final String LIT = webJar("lit-html");

    private PageFiles() {}

    /** A locked page still has its body, which asks for the token. */
    static Response at(String path, boolean locked) throws IOException {
        Matcher file = FILE.matcher(path);
        if (PAGE.matcher(path).matches()) {
            return resource(locked ? 401 : 200, "index.html", "text/html; charset=utf-8");
        } else if (!file.matches()) {
            return Response.NOT_FOUND;
        }
        String folder = file.group(1) == null ? "" : LIT;
        return resource(200, folder + file.group(2), requireNonNull(TYPES.get(file.group(3))));
    }

    private static Response resource(int status, String name, String type) throws IOException {
        try (InputStream bytes = PageFiles.class.getResourceAsStream(name)) {
            return bytes == null ? Response.NOT_FOUND : new Response(status, type, bytes.readAllBytes());
        }
    }

    /** The folder of a WebJar has its version in its name. */
    private static String webJar(String name) {
        try (InputStream pom =
                PageFiles.class.getResourceAsStream("/META-INF/maven/org.webjars.npm/" + name + "/pom.properties")) {
            Properties properties = new Properties();
            properties.load(requireNonNull(pom, name));
            return "/META-INF/resources/webjars/" + name + "/" + properties.getProperty("version") + "/";
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}

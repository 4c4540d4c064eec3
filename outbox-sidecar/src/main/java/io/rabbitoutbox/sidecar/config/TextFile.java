package io.rabbitoutbox.sidecar.config;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringWriter;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import org.yaml.snakeyaml.reader.UnicodeReader;

/** Reads the files of the configuration. No message quotes the path, which may be a secret under the wrong key. */
final class TextFile {
    private static final int MAX_MEGABYTES = 3;
    private static final String NOT_TEXT = "the file is not text in UTF-8, or in UTF-16 with a byte-order mark";

    private TextFile() {}

    /** Editors and echo add blanks and line breaks at the end, which are no part of the secret. */
    static String secret(Path file) {
        String secret = read(file).stripTrailing();
        if (secret.isEmpty()) {
            throw new IllegalArgumentException("the file is empty");
        } else if (secret.lines().count() > 1) {
            throw new IllegalArgumentException("the file has more than one line, and must hold only the value");
        }
        return secret;
    }

    static String read(Path file) {
        StringWriter text = new StringWriter();
        try (InputStream in = Files.newInputStream(file)) {
            byte[] bytes = in.readNBytes(MAX_MEGABYTES << 20);
            if (in.read() >= 0) {
                throw new IllegalArgumentException("the file is larger than " + MAX_MEGABYTES + " MB");
            }
            new UnicodeReader(new ByteArrayInputStream(bytes)).transferTo(text);
        } catch (CharacterCodingException e) {
            throw new IllegalArgumentException(NOT_TEXT);
        } catch (NoSuchFileException e) {
            throw new IllegalArgumentException("there is no such file");
        } catch (IOException e) {
            throw new IllegalArgumentException(
                    "the file cannot be read (" + e.getClass().getSimpleName() + ")");
        }
        if (text.getBuffer().indexOf("\0") >= 0) {
            throw new IllegalArgumentException(NOT_TEXT);
        }
        return text.toString();
    }
}

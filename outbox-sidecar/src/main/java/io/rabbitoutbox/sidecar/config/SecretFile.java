package io.rabbitoutbox.sidecar.config;

import java.io.IOException;
import java.io.InputStream;
import java.io.StringWriter;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.yaml.snakeyaml.reader.UnicodeReader;

/** Reads files that hold secrets. No message quotes the path, which may be the secret itself under the wrong key. */
final class SecretFile {
    private SecretFile() {}

    /** Editors and echo add blanks and line breaks at the end, which are no part of the secret. */
    static String line(Path file) {
        String secret = text(file).stripTrailing();
        if (secret.lines().count() > 1) {
            throw new IllegalArgumentException("the file has more than one line, and must hold only the value");
        }
        return secret;
    }

    static String text(Path file) {
        StringWriter content = new StringWriter();
        try (InputStream bytes = Files.newInputStream(file)) {
            new UnicodeReader(bytes).transferTo(content);
        } catch (CharacterCodingException e) {
            throw notText();
        } catch (IOException e) {
            throw new IllegalArgumentException(YamlFile.unreadable(e), e);
        }
        String text = content.toString();
        if (text.isBlank()) {
            throw new IllegalArgumentException("the file is empty");
        } else if (text.indexOf('\0') >= 0) {
            throw notText();
        }
        return text;
    }

    private static IllegalArgumentException notText() {
        return new IllegalArgumentException("the file is not text in UTF-8, or in UTF-16 with a byte-order mark");
    }
}

package io.rabbitoutbox.example;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads the manual and the sources for the tests that check them against each other. */
final class Manual {
    static final Path ROOT = Path.of("..");

    private Manual() {}

    /** The Markdown files in the repository's root and in docs. */
    static List<Path> pages() throws IOException {
        return Stream.concat(files(ROOT, 1, ".md").stream(), files(ROOT.resolve("docs"), 1, ".md").stream())
                .toList();
    }

    /** The files with this ending in the given folder of each module. */
    static List<Path> inModules(String folder, String ending) throws IOException {
        Stream.Builder<Path> found = Stream.builder();
        for (Path module : files(ROOT, 1, "")) {
            files(module.resolve(folder), Integer.MAX_VALUE, ending).forEach(found);
        }
        return found.build().toList();
    }

    /** The code blocks of one language in a page's text. */
    static List<String> blocks(String language, String page) {
        return Pattern.compile("^ *```" + language + " *\\R(.*?)^ *```", Pattern.DOTALL | Pattern.MULTILINE)
                .matcher(page)
                .results()
                .map(block -> block.group(1))
                .toList();
    }

    static String firstSqlOf(String page) throws IOException {
        return blocks("sql", Files.readString(ROOT.resolve("docs").resolve(page)))
                .get(0);
    }

    private static List<Path> files(Path folder, int depth, String ending) throws IOException {
        if (!Files.isDirectory(folder)) {
            return List.of();
        }
        try (Stream<Path> paths = Files.walk(folder, depth)) {
            return paths.filter(path -> path.toString().endsWith(ending)).toList();
        }
    }
}

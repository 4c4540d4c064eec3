package io.rabbitoutbox.example;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The build compiles the Java in the manual, because each block of it must be a quotation from a source file. */
class SnippetsTest {
    private static final Path ROOT = Path.of("..");
    private static final Pattern BLOCK =
            Pattern.compile("^ *```java *\\R(.*?)^ *```", Pattern.DOTALL | Pattern.MULTILINE);

    @Test
    void everyJavaBlockIsQuotedFromASource() throws IOException {
        List<String> sources = new ArrayList<>();
        for (Path module : files(ROOT, 1, "")) {
            for (Path source : files(module.resolve("src"), Integer.MAX_VALUE, ".java")) {
                sources.add(lines(Files.readString(source)));
            }
        }
        List<String> strays = new ArrayList<>();
        List<Path> pages = Stream.concat(
                        files(ROOT, 1, "README.md").stream(), files(ROOT.resolve("docs"), 1, ".md").stream())
                .toList();
        for (Path page : pages) {
            unquoted(Files.readString(page), sources).forEach(block -> strays.add(page + ":\n" + block));
        }

        assertThat(pages).isNotEmpty();
        assertThat(strays)
                .as("Java blocks that are in no source file, indentation aside")
                .isEmpty();
    }

    @Test
    void onlyWholeLinesInTheirOrderAreAQuotation() {
        List<String> sources = List.of(lines("void f() {\n    a();\n\n    bb();\n}"));

        assertThat(unquoted("```java\na();\nbb();\n```\n```sql\nc\n```", sources))
                .isEmpty();
        assertThat(unquoted("```java\nbb();\na();\n```\ntext\n  ```java\nb();\n  ```", sources))
                .containsExactly("bb();\na();\n", "b();\n");
    }

    private static List<String> unquoted(String page, List<String> sources) {
        return BLOCK.matcher(page)
                .results()
                .map(block -> block.group(1))
                .filter(block -> sources.stream().noneMatch(source -> source.contains(lines(block))))
                .toList();
    }

    private static String lines(String code) {
        return code.lines()
                .map(String::strip)
                .filter(line -> !line.isEmpty())
                .collect(Collectors.joining("\n", "\n", "\n"));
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

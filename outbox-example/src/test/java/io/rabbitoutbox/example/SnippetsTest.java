package io.rabbitoutbox.example;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** The build compiles the Java in the manual, because each block of it must be a quotation from a source file. */
class SnippetsTest {
    @Test
    void everyJavaBlockIsQuotedFromASource() throws IOException {
        List<String> sources = new ArrayList<>();
        for (Path source : Manual.inModules("src", ".java")) {
            sources.add(lines(Files.readString(source)));
        }
        List<String> strays = new ArrayList<>();
        List<Path> pages = Manual.pages();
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
        return Manual.blocks("java", page).stream()
                .filter(block -> sources.stream().noneMatch(source -> source.contains(lines(block))))
                .toList();
    }

    private static String lines(String code) {
        return code.lines()
                .map(String::strip)
                .filter(line -> !line.isEmpty())
                .collect(Collectors.joining("\n", "\n", "\n"));
    }
}

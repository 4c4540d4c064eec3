package io.rabbitoutbox.example;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each relative link in the manual, and each page that a source or an alert rule names, leads to a file and a heading. */
class LinksTest {
    private static final Pattern CODE_BLOCK = Pattern.compile("^ *```.*?^ *```", Pattern.DOTALL | Pattern.MULTILINE);
    private static final Pattern HEADING = Pattern.compile("^#+ (.*)", Pattern.MULTILINE);
    private static final Pattern RELATIVE_LINK = Pattern.compile("]\\((?![a-z]+:)([^)\\s]+)");
    private static final Pattern NAMED_PAGE = Pattern.compile("\\b(docs/[\\w-]+\\.md(#[\\w-]+)?)");

    @Test
    void theManualsLinksResolve() throws IOException {
        List<Path> pages = Manual.pages();
        List<String> broken = new ArrayList<>();
        for (Path page : pages) {
            brokenLinks(page).forEach(link -> broken.add(page + ": " + link));
        }

        assertThat(pages).isNotEmpty();
        assertThat(broken).isEmpty();
    }

    @Test
    void thePagesThatSourcesAndAlertRulesNameExist() throws IOException {
        List<Path> sources = new ArrayList<>(Manual.inModules("src", ".java"));
        sources.addAll(Manual.inModules("src", ".js"));
        sources.addAll(Manual.inModules("monitoring", ".yml"));
        List<String> named = new ArrayList<>();
        for (Path source : sources) {
            named.addAll(find(NAMED_PAGE, Files.readString(source)));
        }

        assertThat(named).isNotEmpty();
        assertThat(unresolved(Manual.ROOT.resolve("README.md"), named)).isEmpty();
    }

    @Test
    void aMissingFileOrHeadingIsFound(@TempDir Path folder) throws IOException {
        Files.writeString(folder.resolve("b.md"), "## `Rabbit.builder(uri)`, and more\n```sh\n# comment\n```\n");
        Path page = Files.writeString(folder.resolve("a.md"), """
                # Top
                [1](#top) [2](b.md) [3](b.md#rabbitbuilderuri-and-more) [4](https://example.com/c.md)
                [5](c.md) [6](#bottom) [7](b.md#top) [8](b.md#comment)
                """);

        assertThat(brokenLinks(page)).containsExactly("c.md", "#bottom", "b.md#top", "b.md#comment");
    }

    private static List<String> brokenLinks(Path page) throws IOException {
        return unresolved(page, find(RELATIVE_LINK, prose(page)));
    }

    private static List<String> unresolved(Path page, List<String> links) throws IOException {
        List<String> broken = new ArrayList<>();
        for (String link : links) {
            String[] parts = link.split("#", 2);
            Path target = parts[0].isEmpty() ? page : page.resolveSibling(parts[0]);
            if (!Files.exists(target) || (parts.length == 2 && !anchors(target).contains(parts[1]))) {
                broken.add(link);
            }
        }
        return broken;
    }

    /** GitHub makes a heading's anchor by dropping its punctuation and putting hyphens for its spaces. */
    private static List<String> anchors(Path page) throws IOException {
        return find(HEADING, prose(page)).stream()
                .map(heading -> heading.toLowerCase(Locale.ROOT)
                        .replaceAll("[^\\w -]", "")
                        .replace(' ', '-'))
                .toList();
    }

    private static String prose(Path page) throws IOException {
        return CODE_BLOCK.matcher(Files.readString(page)).replaceAll("");
    }

    private static List<String> find(Pattern pattern, String text) {
        return pattern.matcher(text).results().map(match -> match.group(1)).toList();
    }
}

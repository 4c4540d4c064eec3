package io.rabbitoutbox.text;

import java.util.stream.Stream;

/** Matches as a topic exchange does: words between dots, with * for one word and # for any number. */
public final class TopicPattern {
    private TopicPattern() {}

    public static boolean matches(String pattern, String routingKey) {
        String[] words = words(routingKey);
        // reached[n]: the pattern so far can match exactly the first n words. No backtracking, so no slow input.
        boolean[] reached = new boolean[words.length + 1];
        reached[0] = true;
        for (String part : words(pattern)) {
            boolean[] next = new boolean[reached.length];
            for (int n = 0; n < reached.length; n++) {
                next[n] = part.equals("#")
                        ? reached[n] || (n > 0 && next[n - 1])
                        : n > 0 && reached[n - 1] && (part.equals("*") || part.equals(words[n - 1]));
            }
            reached = next;
        }
        return reached[words.length];
    }

    public static boolean hasWildcard(String pattern) {
        return Stream.of(words(pattern)).anyMatch(word -> word.equals("*") || word.equals("#"));
    }

    private static String[] words(String text) {
        return text.isEmpty() ? new String[0] : text.split("\\.", -1);
    }
}

package io.rabbitoutbox.sidecar.config;

import java.io.StringReader;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.DumperOptions.ScalarStyle;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.composer.Composer;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;
import org.yaml.snakeyaml.parser.ParserImpl;
import org.yaml.snakeyaml.reader.StreamReader;
import org.yaml.snakeyaml.resolver.Resolver;

/** Builds the tree of a YAML text, without the two shapes on which the parser's merging of {@code <<} keys has no bound. */
final class YamlComposer extends Composer {
    /** A section has an alias of itself. */
    static final class Cycle extends MarkedYAMLException {
        private static final long serialVersionUID = 1;

        Cycle(Node section) {
            super(null, null, "this section contains itself", section.getStartMark());
        }
    }

    private YamlComposer(String text, LoaderOptions options) {
        super(new ParserImpl(new StreamReader(new StringReader(text)), options), new Resolver(), options);
    }

    /** Null if the text has no document. */
    static @Nullable Node compose(String text) {
        LoaderOptions options = new LoaderOptions();
        options.setMergeOnCompose(true);
        return new YamlComposer(text, options).getSingleNode();
    }

    /** Merging drops only repeated keys that are text, so others could double with each alias. No setting has one. */
    @Override
    protected Node composeKeyNode(MappingNode section) {
        Node key = super.composeKeyNode(section);
        return key instanceof ScalarNode
                ? key
                : new ScalarNode(Tag.STR, "?", key.getStartMark(), key.getEndMark(), ScalarStyle.PLAIN);
    }

    /** Merging a section into itself would never end. The parser marks such a section as needing two steps. */
    @Override
    protected Node composeValueNode(MappingNode section) {
        Node value = super.composeValueNode(section);
        for (Node merged : value instanceof SequenceNode list ? list.getValue() : List.of(value)) {
            if (merged.isTwoStepsConstruction()) {
                throw new Cycle(merged);
            }
        }
        return value;
    }
}

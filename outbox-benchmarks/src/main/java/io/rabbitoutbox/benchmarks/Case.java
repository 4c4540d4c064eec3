package io.rabbitoutbox.benchmarks;

import java.nio.file.Path;

/**
 * One row of a table.
 *
 * @param variant what sets it apart from the contender's plain case, or empty
 * @param base the name of the case that it is compared with, or empty
 */
record Case(String workload, Contender contender, String variant, String base, Settings settings) {
    /** The name is a workload, a contender and perhaps a variant, with slashes between them. */
    static Case of(String name, String base, String settings) {
        String[] parts = name.split("/", 3);
        Contender contender = Contender.withId(parts[1]);
        Settings all = Settings.parse("database=postgres " + settings)
                .with("workload", parts[0])
                .with("contender", contender.adapterFor(parts[0]));
        return new Case(parts[0], contender, parts.length > 2 ? parts[2] : "", base, all);
    }

    /** With that many times the messages, and compared with a base of that size. */
    Case times(int scale) {
        String mark = "x" + scale;
        return scale == 1
                ? this
                : new Case(
                        workload,
                        contender,
                        variant.isEmpty() ? mark : variant + "/" + mark,
                        base.isEmpty() ? "" : base + "/" + mark,
                        settings.with("scale", scale));
    }

    /** With the library of another checkout, and compared with this one's. */
    Case from(Path checkout) {
        String mark = "@" + checkout.getFileName();
        return new Case(
                workload, contender, variant + mark, name(), settings.with("checkout", checkout.toAbsolutePath()));
    }

    Path checkout() {
        return Path.of(settings.text("checkout", Jvm.ROOT.toString()));
    }

    String name() {
        return workload + "/" + contender.id() + (variant.isEmpty() ? "" : "/" + variant);
    }

    String database() {
        return settings.text("database");
    }

    String jvm() {
        return contender.id() + "-" + database()
                + (checkout().equals(Jvm.ROOT) ? "" : "@" + checkout().getFileName());
    }
}

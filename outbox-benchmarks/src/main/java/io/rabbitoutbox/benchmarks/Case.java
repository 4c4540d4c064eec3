package io.rabbitoutbox.benchmarks;

/**
 * One row of a table.
 *
 * @param base the name of the case that it is compared with, or empty
 */
record Case(String name, Contender contender, String base, Settings settings) {
    /** The name is {@code workload/contender}, followed by {@code /variant} if there is one. */
    static Case of(String workload, Contender contender, String variant, String base, String settings) {
        String name = workload + "/" + contender.id() + (variant.isEmpty() ? "" : "/" + variant);
        return new Case(
                name,
                contender,
                base,
                Settings.parse("database=postgres " + settings)
                        .with("workload", workload)
                        .with("contender", contender.adapterFor(workload)));
    }

    String workload() {
        return settings.text("workload");
    }

    String database() {
        return settings.text("database");
    }

    String jvm() {
        return contender.id() + "-" + database();
    }
}

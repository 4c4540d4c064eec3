/** The benchmarks. {@code Benchmark} starts the servers and one {@code Child} JVM for each contender. */
@NullMarked
package io.rabbitoutbox.benchmarks;

import org.jspecify.annotations.NullMarked;

/** Reads and writes text: times and numbers, tables for the terminal, JSON, and advice on failures. */
@NullMarked
package io.rabbitoutbox.sidecar.text;

import org.jspecify.annotations.NullMarked;

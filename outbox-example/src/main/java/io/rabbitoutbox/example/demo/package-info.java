/** Runs the two services, stages faults around them and checks their books. */
@NullMarked
package io.rabbitoutbox.example.demo;

import org.jspecify.annotations.NullMarked;

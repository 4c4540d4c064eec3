/** The log of what operators have done: who, when, what and why. */
@NullMarked
package io.rabbitoutbox.actions;

import org.jspecify.annotations.NullMarked;

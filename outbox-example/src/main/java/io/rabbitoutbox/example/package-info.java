/** The smallest complete program. The packages below hold a larger one. */
@NullMarked
package io.rabbitoutbox.example;

import org.jspecify.annotations.NullMarked;

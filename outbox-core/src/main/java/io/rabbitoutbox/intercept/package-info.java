/** What runs around enqueues and handlers: the interceptors, and the scope that tells a thread which message it handles. */
@NullMarked
package io.rabbitoutbox.intercept;

import org.jspecify.annotations.NullMarked;

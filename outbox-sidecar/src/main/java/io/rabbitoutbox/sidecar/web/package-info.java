/** The HTTP server: metrics, health, the dashboard and its API. */
@NullMarked
package io.rabbitoutbox.sidecar.web;

import org.jspecify.annotations.NullMarked;

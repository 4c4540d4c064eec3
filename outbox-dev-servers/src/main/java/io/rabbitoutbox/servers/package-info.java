/**
 * Servers for the demo and the tests. {@link io.rabbitoutbox.servers.Servers} gives the ones that a JVM shares; a test
 * that breaks a server starts a private one, or puts a {@link io.rabbitoutbox.servers.TcpProxy} in front of it.
 */
@NullMarked
package io.rabbitoutbox.servers;

import org.jspecify.annotations.NullMarked;

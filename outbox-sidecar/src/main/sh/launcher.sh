#!/bin/sh
# The Rabbit Outbox sidecar. Its jar follows this script in the same file, and Java reads a jar from the end.

java=${JAVA_HOME:+$JAVA_HOME/bin/}java
if ! command -v "$java" >/dev/null; then
  echo "Cannot find $java. Set JAVA_HOME to Java 17 or newer, or unset it and put java on the PATH." >&2
  exit 127
fi

# Every command but "run" ends before the optimising compiler would pay for itself.
quick=-XX:TieredStopAtLevel=1
[ "${1-}" = run ] && quick=

# JAVA_OPTS is split at spaces, but a * in it must not match file names.
set -f
# Java takes over this process, so it gets the signals and gives the exit status.
# shellcheck disable=SC2086
exec "$java" $quick -Drabbitoutbox.command=rabbit-outbox ${JAVA_OPTS-} -jar "$0" "$@"

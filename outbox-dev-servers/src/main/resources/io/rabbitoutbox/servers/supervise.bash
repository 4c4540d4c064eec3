# Usage: supervise GROUPS_FILE LAST_SIGNAL COMMAND...
# Runs COMMAND and exits with its status. Each line of input names a signal to send it. The end of input, which
# the kernel delivers however the JVM dies, sends LAST_SIGNAL.
groups=$1 last_signal=$2
shift 2

# Job control gives each job its own process group, so a signal to the JVM's group reaches neither.
set -m
"$@" </dev/null &
group=$!
echo "$group" >>"$groups"
{
  while read -r signal; do kill -s "$signal" -- "-$group"; done
  kill -s "$last_signal" -- "-$group"
} <&0 2>/dev/null &
set +m

trap '' INT TERM HUP
wait "$group"

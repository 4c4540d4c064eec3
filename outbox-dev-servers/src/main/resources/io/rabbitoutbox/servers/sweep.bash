# Usage: sweep GROUPS_FILE FOLDER
# At the end of input, waits for the listed process groups to stop writing to FOLDER, then deletes it.
groups=$1 folder=$2

# Job control gives the job its own process group, so a signal to the JVM's group does not reach it.
set -m
{
  read -r _
  SECONDS=0
  while read -r group; do
    while ((SECONDS < 5)) && kill -0 -- "-$group"; do sleep 0.05; done
  done <"$groups"
  rm -rf -- "$folder"
} <&0 &
set +m

trap '' INT TERM HUP
wait

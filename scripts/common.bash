# What the scripts share. Sourced, not run.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
java=${JAVA_HOME:+$JAVA_HOME/bin/}java

# Compiles the modules named (with commas), without the gates, and notes their class paths.
build() {
  (cd "$root" && mvn --batch-mode --quiet -Dquick --projects "$1" --also-make \
    compile dependency:build-classpath -DincludeScope=runtime -Dmdep.outputFile=target/classpath) >&2
}

# Takes a commit and modules, and builds their jars as $earlier/<module>.jar. The folder goes when the script ends.
build_earlier() {
  local commit=$1 module
  shift
  earlier=$(mktemp -d)
  trap 'rm -rf "$earlier"' EXIT
  git -C "$root" archive "$commit" | tar -x -C "$earlier"
  (cd "$earlier" && mvn --batch-mode --quiet -Dquick -DskipTests --projects "$(IFS=, && echo "$*")" --also-make package)
  for module in "$@"; do
    cp "$earlier/$module/target/$module"-*.jar "$earlier/$module.jar"
  done
}

# Prints the class path of a module that has been built.
classpath() {
  echo "$root/$1/target/classes:$(<"$root/$1/target/classpath")"
}

# Prints the folder of the newest servers' commands, and unpacks them first if need be.
newest_servers() {
  local sudo=()
  [[ -e ${NEWEST_SERVERS_HOME:-/var/cache/newest-servers}/installed ]] || ((EUID == 0)) ||
    sudo=(sudo --preserve-env=NEWEST_SERVERS_HOME)
  "${sudo[@]}" "$root/scripts/newest-servers"
}

# Takes pairs of need=package, and prints the packages whose need is not met.
unmet() {
  "$java" -cp "$(classpath outbox-dev-servers)" -Dorg.slf4j.simpleLogger.defaultLogLevel=off \
    io.rabbitoutbox.servers.MissingPackages "$@"
}

# Debian's stable release has no MySQL, so it comes with the newest servers, unless there is one on the PATH.
provide_mysql() {
  local report
  report=$(unmet mysqld=mysql)
  [[ -z $report ]] || newest_servers >/dev/null
}

# Takes pairs of need=package, as the class MissingPackages does, and installs the packages whose need is not met.
provide() {
  local report missing sudo=()
  report=$(unmet "$@")
  [[ -n $report ]] || return 0
  read -ra missing <<<"${report//$'\n'/ }"

  ((EUID == 0)) || sudo=(sudo)
  if ! command -v apt-get >/dev/null || ! command -v "${sudo[0]:-env}" >/dev/null; then
    echo "Please install these, or what your system calls them, and run this again: ${missing[*]}" >&2
    return 1
  fi
  echo "Not found on this machine, so installing with apt-get: ${missing[*]}" >&2
  "${sudo[@]}" bash "$root/scripts/install-packages" "${missing[@]}" >&2
}

# Provides the servers, builds the system tests, and replaces this script by a JVM on their class path. Arguments go to java.
exec_system_tests_main() {
  build outbox-dev-servers
  provide rabbitmq-server=rabbitmq-server initdb=postgresql mariadbd=mariadb-server
  provide_mysql
  local module=$root/outbox-system-tests
  (cd "$root" && mvn --batch-mode --quiet -Dquick --projects outbox-system-tests --also-make \
    test-compile dependency:build-classpath -Dmdep.outputFile=target/test-classpath) >&2
  exec "$java" -cp "$module/target/test-classes:$(<"$module/target/test-classpath")" "$@"
}

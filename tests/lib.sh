# shellcheck shell=bash
# What the end-to-end suites share. A suite takes the binary as its argument, defines test_* functions and ends with
# run_tests. Each test runs in an empty folder of its own, and fails at its first failing command. A second argument
# picks tests by a glob.
set -uo pipefail

rmqconform=$(realpath "${1:?usage: $0 RMQCONFORM [TEST-GLOB]}")
project=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
only=${2:-*}
export rmqconform project
readonly skip_status=77

# Runs a command, keeps its output in the file `out`, and fails unless it exits with the given status.
exits() {
  local wanted=$1 status=0
  shift
  "$@" >out 2>&1 || status=$?
  [[ $status == "$wanted" ]] || fail "exit status $status, not $wanted: $*"
}

said() {
  grep -qF -- "$1" out || fail "the output lacks: $1"
}

# holds FILE JQ-EXPRESSION
holds() {
  jq -e "$2" "$1" >/dev/null || fail "$1 does not satisfy: $2"
}

# Waits up to 30 s for a command to succeed.
eventually() {
  local deadline=$((SECONDS + 30))
  until "$@"; do
    ((SECONDS < deadline)) || fail "never came true: $*"
    sleep 0.05
  done
}

fail() {
  echo "$1"
  [[ ! -f out ]] || tail -n 80 out
  exit 1
}

skip() {
  echo "$1"
  exit "$skip_status"
}

run_tests() {
  local name folder status passed=0 failed=0 skipped=0
  for name in $(compgen -A function test_); do
    # shellcheck disable=SC2053 # It is a glob.
    [[ $name == $only ]] || continue
    folder=$(mktemp -d)
    (
      set -e
      cd "$folder"
      "$name"
    ) >"$folder.log" 2>&1
    status=$?
    case $status in
    0) echo "ok      $name" && ((++passed)) ;;
    "$skip_status") echo "SKIPPED $name: $(tail -n 1 "$folder.log")" && ((++skipped)) ;;
    *) echo "FAILED  $name" && sed 's/^/    /' "$folder.log" && ((++failed)) ;;
    esac
    chmod -R u+w "$folder"
    rm -rf "$folder" "$folder.log"
  done
  echo "$passed passed, $failed failed, $skipped skipped"
  ((failed == 0 && passed + skipped > 0))
}

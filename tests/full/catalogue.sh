#!/usr/bin/env bash
# The whole catalogue, slow tier included, on every client.
# With KEEP_REPORTS=FOLDER, it leaves there the reports that scripts/write-clients-page needs.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"

kept_reports=${KEEP_REPORTS:+$(realpath -m "$KEEP_REPORTS")}

# has_only_its_known_failures CLIENT[@VERSION] SERVER
has_only_its_known_failures() {
  exits 0 "$rmqconform" run --slow --strict --client "$1" --server "$2" --known-failures "${1%%@*}" --report report.json
  [[ -z $kept_reports || $1 == cpp* ]] || install -D -m 644 report.json "$kept_reports/$1-on-$2.json"
}

passes_and_proves() {
  local build=$1 variable=${1^^}_CLIENT_PREFIX
  if [[ $1 == cpp* ]]; then
    variable=${variable//-/_}
    [[ -n ${!variable:-} ]] || skip "set $variable to the folder where $1 is installed"
    build+=@${!variable}
  fi
  has_only_its_known_failures "$build" 5.5
  exits 0 "$rmqconform" prove --slow --client "$build"
}

# add_test NAME COMMAND...
add_test() {
  eval "test_${1//[-.@]/_}() { ${*:2}; }"
}

for list in "$project"/known-failures/*.json; do
  client=$(basename "$list" .json)
  add_test "$client" passes_and_proves "$client"
done
for client in java-remoting go-remoting; do
  add_test "${client}_on_4.9" has_only_its_known_failures "$client" 4.9
done
for client in java-remoting@{4.8.0,4.9.2,5.1.4,5.3.0}; do
  for server in 4.9 5.5; do
    add_test "${client}_on_$server" has_only_its_known_failures "$client" "$server"
  done
done

# tells_apart CLIENT BAD-VERSION FIXED-VERSION SCENARIO...: each fails on the one and passes on the other
tells_apart() {
  exits 1 "$rmqconform" run "${@:4}" --client "$1@$2" --report report.json
  holds report.json 'all(.scenarios[]; .verdict == "fail")'
  exits 0 "$rmqconform" run "${@:4}" --client "$1@$3" --report report.json
  holds report.json 'all(.scenarios[]; .verdict == "pass")'
}

test_a_bad_release_is_told_from_its_fix() {
  tells_apart java-remoting 5.2.0 5.3.0 retry/refused-once/system-busy
  tells_apart java-remoting 4.9.2 4.9.3 process/ends/producer process/many-starts/producer
  tells_apart java-remoting 4.8.0 4.9.2 identity/members/one-process
  tells_apart java 5.0.7 5.0.8 payload/received-compressed/push-lz4
  tells_apart java-remoting 5.3.2 5.5.1 trace/send-then-close/sync
}

test_an_older_build_lacks_some_calls_and_runs_the_rest() {
  exits 0 "$rmqconform" run lite/ack/carries-topic/push send/not-ok/good-case/sync --client java@5.0.7 --report report.json
  holds report.json '[.scenarios[].verdict] == ["unsupported", "pass"]'
}

test_go_from_a_checkout() {
  [[ -d ${GO_CLIENT_CHECKOUT:-} ]] || skip "set GO_CLIENT_CHECKOUT to a checkout of apache/rocketmq-clients"
  exits 0 "$rmqconform" run 'send/not-ok/good-case*' --client "go@$GO_CLIENT_CHECKOUT"
}

run_tests

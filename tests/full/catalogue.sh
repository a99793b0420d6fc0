#!/usr/bin/env bash
# The whole catalogue, slow tier included, on every client.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"

has_only_its_known_failures() {
  local build=$1 variable=${1^^}_CLIENT_PREFIX
  if [[ $1 == cpp* ]]; then
    variable=${variable//-/_}
    [[ -n ${!variable:-} ]] || skip "set $variable to the folder where $1 is installed"
    build+=@${!variable}
  fi
  exits 0 "$rmqconform" run --slow --client "$build" --known-failures "$1" --report report.json
  holds report.json '.summary.warn == 0'
  exits 0 "$rmqconform" prove --slow --client "$build"
}

for list in "$project"/known-failures/*.json; do
  client=$(basename "$list" .json)
  eval "test_${client//-/_}() { has_only_its_known_failures $client; }"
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

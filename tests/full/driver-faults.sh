#!/usr/bin/env bash
# An exception in a driver's own code is an error that says so: in a call, in a completion callback and in a listener.
# Each runtime has one test, because the two drivers of a language share that code.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"

# is_blamed CLIENT FILE CAUSE SED-SCRIPT: the script breaks how the driver reads receipts and received messages
is_blamed() {
  local scenario
  cp -r "$project/harness/drivers" edited
  sed -i "$4" "edited/$1/$2"
  for scenario in send/not-ok/good-case/sync send/not-ok/good-case/async payload/received-fields/push; do
    exits 2 "$rmqconform" run "$scenario" --client "$1" --driver-source edited --report report.json
    holds report.json '[.scenarios[].verdict] == ["error"]'
    grep -qF -- "$3" report.json || fail "the report of $scenario does not name the cause: $3"
  done
}

test_node() {
  is_blamed node src/messages.js TypeError 's/\(receipt\|view\)\.messageId/&()/'
}

test_python() {
  is_blamed python src/messages.py Traceback 's/\(receipt\|message\)\.message_id/&_that_is_missing/'
}

test_java() {
  is_blamed java-remoting src/Messages.java NumberFormatException 's/[a-z]*\.getQueueOffset()/Long.parseLong("x")/'
}

test_go() {
  is_blamed go-remoting messages.go 'index out of range' 's/\(result\.MsgID\|stored\.MsgId\)/[]string{}[len(&)]/'
}

test_rust() {
  is_blamed rust-remoting src/messages.rs 'the driver panicked' \
    's/json!(\(result\.queue_offset\|message\.queue_offset()\))/json!("x".parse::<u8>().unwrap())/'
}

run_tests

#!/bin/bash
# From a recording to a verdict on real clients.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/lib.sh"

recordings=$project/captures/recordings

import_recordings() {
  local name
  for name in "$@"; do
    exits 0 "$rmqconform" capture import "$recordings/$name.pcap" -o "$name.json"
  done
}

test_check_names_the_missing_field_and_nothing_private() {
  exits 1 "$rmqconform" capture check "$recordings/lite-ack-without-topic.pcap" --client 'testhost*' \
    --report report.json --html report.html
  said 'lite_topic is missing'
  holds report.json '.client.name == "node" and any(.scenarios[0].checks[]; .name == "no-loss" and .verdict == "unsupported")'
  if grep -E 'testhost|127\.0\.0\.1|lite-0|1BA70B48' out report.json report.html; then
    fail "something private got out"
  fi
}

test_a_capture_with_nothing_to_judge_exits_2_and_spoils_no_file() {
  head -c 24 "$recordings/tutorial.pcap" >empty.pcap
  exits 2 "$rmqconform" capture check empty.pcap
  echo kept >scenario.json
  exits 2 "$rmqconform" capture import empty.pcap -o scenario.json
  [[ $(<scenario.json) == kept ]] || fail "a failed import changed its output file"
  cp "$recordings/tutorial.pcap" own.pcap
  exits 2 "$rmqconform" capture import own.pcap -o own.pcap
  cmp "$recordings/tutorial.pcap" own.pcap
}

test_the_imported_lite_bug_fails_on_a_build_that_has_it() {
  local faulty
  faulty=node@$(bash "$project/harness/drivers/node/fixtures/make-lite-simple" . push-without)
  import_recordings lite-ack-without-topic
  exits 0 "$rmqconform" run lite-ack-without-topic.json --client node
  exits 1 "$rmqconform" run lite-ack-without-topic.json --client "$faulty" --report report.json
  holds report.json 'any(.scenarios[0].checks[]; .name == "lite-topic-kept" and .verdict == "fail")'
}

replays() {
  local client=$1 files
  shift
  import_recordings "$@"
  files=("${@/%/.json}")
  exits 0 "$rmqconform" run "${files[@]}" --client "$client" --report report.json
  holds report.json ".summary.pass == $#"
}

test_grpc_recordings_replay_on_java() {
  replays java lite-ack-without-topic lite-simple-consumer flush-disk-timeout-grpc route-not-yet-propagated-grpc \
    route-without-type ack-partial
}

test_remoting_recordings_replay_on_java_remoting() {
  replays java-remoting flush-disk-timeout flush-slave-timeout batch-fails-halfway route-not-yet-propagated \
    route-not-yet-propagated-grpc transaction tutorial
}

test_the_report_of_a_cut_capture_says_that_traffic_is_missing() {
  local gap='any(.scenarios[0].checks[]; .name == "missing-traffic")'
  exits 0 "$rmqconform" capture check "$recordings/tutorial.pcap" --report report.json
  holds report.json "$gap | not"
  head -c 20000 "$recordings/tutorial.pcap" >cut.pcap
  exits 0 "$rmqconform" capture check cut.pcap --report report.json
  holds report.json "$gap"
}

run_tests

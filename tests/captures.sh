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
  if grep -E "testhost|127\.0\.0\.1|lite-0|1BA70B48|$recordings" out report.json report.html; then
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
  holds report.json "$gap and .verdict == \"warn\" and (.warnings[0] | contains(\"the rest of a file after packet\"))"
  exits 1 "$rmqconform" capture check cut.pcap --strict
  said 'could not be read'
}

test_compressed_standard_input_is_read() {
  gzip -c "$recordings/lite-ack-without-topic.pcap" | exits 1 "$rmqconform" capture check -
  said 'lite_topic is missing'
}

test_the_stand_ins_of_a_report_choose_a_client() {
  exits 0 "$rmqconform" capture check "$recordings/tutorial.pcap"
  said 'client client-2 on host-1'
  "$rmqconform" capture decode "$recordings/tutorial.pcap" --client client-2 --json >chosen.jsonl 2>out
  jq -s '[.[].client_id | values] | unique' chosen.jsonl >ids.json
  holds ids.json 'length == 1'
  "$rmqconform" capture decode "$recordings/tutorial.pcap" --client "$(jq -r '.[0]' ids.json)" --json 2>out | cmp - chosen.jsonl
  exits 0 "$rmqconform" capture decode "$recordings/tutorial.pcap" --client host-1
  exits 2 "$rmqconform" capture decode "$recordings/tutorial.pcap" --client client-9
  said 'no client'
}

test_a_time_range_chooses_exchanges() {
  local file=$recordings/batch-fails-halfway.pcap
  "$rmqconform" capture decode "$file" --from 03:37:46.3 --to 03:37:46.4 --op send,send_back --json 2>out | jq -s . >chosen.json
  holds chosen.json 'map(.op) == ["send_back", "send_back"]'
  exits 2 "$rmqconform" capture import "$file" --from 5m -o late.json
  said 'matches --from 5m'
  exits 2 "$rmqconform" capture decode "$file" --from yesterday
  said '"yesterday" is not a time'
}

test_healthy_recordings_have_no_findings() {
  local name
  for name in tutorial transaction binary-header lite-simple-consumer batch-fails-halfway ack-partial; do
    exits 0 "$rmqconform" capture summary "$recordings/$name.pcap" --json
    holds out '.findings == [] and (.operations | length) > 0'
  done
}

shared_cases() {
  cases=$project/../shared/cases/captures
  [[ -d $cases ]] || skip "../shared/cases is not there"
}

test_the_incident_is_explained() {
  shared_cases
  exits 0 "$rmqconform" capture summary "$cases/incident.pcap.gz" --json --html page.html
  # shellcheck disable=SC2016 # It is jq's.
  holds out '.start_ms as $start | [.findings[] | [.kind, .node[-1:], ((.from_ms - $start) / 1000 | floor)]] | .[:6] ==
    [["outage", "2", 48], ["stuck-queue", "2", 27], ["slow", "2", 33], ["errors", "1", 33], ["errors", "1", 43], ["errors", "2", 43]]'
  holds out '[.findings[6:][].kind] == ["dead-letters"]'
  exits 0 "$rmqconform" capture check "$cases/incident.pcap.gz" --report report.json
  holds report.json '[.scenarios[0].checks[] | select(.verdict == "warn").name] | sort ==
    ["errors", "no-dead-letters", "outage", "sends-ok", "slow", "stuck-queue"]'
  if grep -E 'prod-sh|192\.0\.2|127\.0\.0|customer|AKorders|shared/cases' page.html report.json; then
    fail "something private got out"
  fi
}

test_each_finding_of_the_incident_comes_back_on_replay() {
  local number
  shared_cases
  for number in 1 2 3; do
    exits 0 "$rmqconform" capture import "$cases/incident.pcap.gz" --finding "$number" -o "$number.json"
  done
  exits 0 "$rmqconform" run 1.json 2.json 3.json --client java-remoting --report report.json
  holds report.json '[.scenarios[].checks[] | select(.verdict == "pass").name] |
    contains(["replays-outage", "replays-stuck-queue", "replays-slow"])'
}

run_tests

#!/bin/bash
# `rmqconform minimize` on a real bug. Many of the smaller scenarios wait out a time limit.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"

test_the_smallest_scenario_still_tells_a_faulty_build_from_a_sound_one() {
  local faulty
  faulty=node@$(bash "$project/harness/drivers/node/fixtures/make-lite-simple" . push-without)
  exits 0 "$rmqconform" capture import "$project/captures/recordings/lite-ack-without-topic.pcap" -o bug.json
  exits 0 "$rmqconform" minimize bug.json --client "$faulty" --check lite-topic-kept --passes-on node \
    --time-scale 0.5 -o small.json
  holds small.json '.steps | length < 7'
  exits 1 "$rmqconform" run small.json --client "$faulty"
  said 'lite_topic is missing'
  exits 0 "$rmqconform" run small.json --client node
}

test_a_scenario_that_passes_is_refused() {
  exits 2 "$rmqconform" minimize lite/ack/carries-topic/push --client node -o small.json
  said 'no check fails'
  [[ ! -e small.json ]] || fail "it wrote a file"
}

run_tests

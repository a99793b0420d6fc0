#!/usr/bin/env bash
# `explore` and the checks on the process, against builds with a seeded fault.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/lib.sh"

faulty() {
  echo "node@$(bash "$project/harness/drivers/node/fixtures/make-faulty" faulty "$1")"
}

# trips FAULT SCENARIO CHECK
trips() {
  exits 1 "$rmqconform" run "$2" --client "$(faulty "$1")" --report report.json
  holds report.json "[.scenarios[].checks[] | select(.verdict == \"fail\").name] | unique == [\"$3\"]"
}

test_a_spinning_client_fails() {
  trips spins process/idle/producer no-spin
}

test_a_client_that_keeps_its_messages_fails() {
  cat >leak.json <<'JSON'
{"cluster": {"topics": {"Orders": {}}},
 "steps": [{"start": "producer"},
           {"loop": [{"send_many": {"count": 20, "body_size": 100000}}], "repeat": 9, "measure": true, "within_ms": 1000}]}
JSON
  trips keeps-messages leak.json no-leak
  exits 0 "$rmqconform" run leak.json --client node
}

test_a_client_that_keeps_a_timer_fails() {
  echo '{"steps": [{"start": "producer", "topic": []}, {"close": {}}, {"exit": "main", "within_ms": 4000}]}' >exit.json
  trips keeps-a-timer exit.json exits-by-itself
}

test_a_finding_is_small_and_fails_again_only_on_the_faulty_build() {
  local build finding
  build=$(faulty hides-errors)
  exits 1 "$rmqconform" explore --client "$build" --known-failures node --time 40s --jobs 32 -o found --report report.json
  exits 0 "$rmqconform" validate report.json
  finding=$(find found -maxdepth 1 -name 'no-false-success-*.json' | head -n 1)
  holds "$finding" '.steps | length <= 5'
  exits 1 "$rmqconform" run "$finding" --client "$build"
  said "the application saw success"
  exits 0 "$rmqconform" run "$finding" --client node
}

test_bad_options_name_their_cause() {
  exits 2 "$rmqconform" explore --client node --time 5x -o found
  said "--time"
  exits 2 "$rmqconform" explore --client node -o found --report found/report.json
  said "for findings only"
}

run_tests

#!/usr/bin/env bash
# Scenarios that others wrote: those of the last release, those that cannot fail, and those that look unusual.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/lib.sh"

fixtures=$project/tests/fixtures

test_the_scenarios_and_lists_of_release_0_1_0_open_whole() {
  tar -xf "$fixtures/release-0.1.0.tar.xz"
  local files
  mapfile -t files < <(find scenarios known-failures -name '*.json')
  exits 0 "$rmqconform" validate "${files[@]}"
  [[ $(grep -c ': valid' out) == "${#files[@]}" ]] || fail "not every file is valid"
  [[ $(grep -oE '[0-9]+ scenarios?$' out | awk '{ sum += $1 } END { print sum }') == 568 ]] || fail "scenarios are missing"
}

test_a_stored_scenario_with_no_harm_keeps_its_level() {
  tar -xf "$fixtures/release-0.1.0.tar.xz"
  exits 0 "$rmqconform" run ./scenarios/route/key-hash.json --client node --report report.json
  holds report.json '[.scenarios[].verdict] == ["warn"]'
}

test_a_check_that_cannot_fail_is_refused_with_its_line() {
  local file
  for file in "$fixtures"/empty-checks/*.json; do
    exits 2 "$rmqconform" run "$file" --client node
    grep -qE "${file##*/}:[0-9]+: " out || fail "the message names no line"
  done
}

test_raw_fields_and_status_aliases_work_in_every_assertion() {
  exits 0 "$rmqconform" run "$fixtures/false-failures" --client node --report report.json
  holds report.json '[.scenarios[].verdict] == ["pass", "pass"]'
}

test_a_scenario_has_one_id_however_it_is_named() {
  cp -r "$fixtures/false-failures" mine
  exits 0 "$rmqconform" run "$PWD/mine" --client node --report report.json
  holds report.json 'all(.scenarios[]; .id | startswith("mine/"))'
}

test_only_failed_runs_the_failures_again_and_never_hides_a_broken_run() {
  echo '{"cluster": {"topics": {"T": {}}}, "steps": [{"start": "producer"}, {"send": {}}]}' >good.json
  echo '{"cluster": {"topics": {"T": {}}}, "steps": [{"start": "producer"}, {"send": {}}], "checks": [{"wire": "send", "count": 2}]}' >bad.json
  exits 1 "$rmqconform" run good.json bad.json --client node --report first.json
  exits 1 "$rmqconform" run --only-failed first.json --client node --report second.json
  holds second.json '[.scenarios[].id] == ["bad"]'
  exits 2 "$rmqconform" run good.json --driver 'exit 3' --report broken.json
  exits 2 "$rmqconform" run --only-failed broken.json --client node
  said "no scenario failed, but the run did"
}

run_tests

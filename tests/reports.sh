#!/usr/bin/env bash
# `rmqconform report`, on reports and lists that the first release wrote. It needs no client.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/lib.sh"

stored=$project/reports/fixtures/0.1.0

# Writes the stored run, changed by a jq filter, to a file.
edited_run() {
  jq "$2" "$stored/run.json" >"$1"
}

# A jq filter that makes the scenarios whose id starts with $1 pass.
fixed() {
  echo "(.scenarios[] | select(.id | startswith(\"$1\")) | .verdict, .checks[].verdict) = \"pass\""
}

test_every_stored_report_converts_to_every_form() {
  local name
  for name in run merged exec capture; do
    exits 0 "$rmqconform" report summary "$stored/$name.json"
    tail -n 1 out | grep -q '^FAIL  '
    ! grep -q 'is sound' out || fail "$name.json is called sound"
    exits 0 "$rmqconform" report markdown "$stored/$name.json"
    said ": FAIL"
    exits 0 "$rmqconform" report junit "$stored/$name.json"
    said "<failure "
    exits 0 "$rmqconform" report html "$stored/$name.json"
    said "<title>FAIL: "
    exits 0 "$rmqconform" report table "$stored/$name.json"
    said "| Area |"
  done
}

test_merge_exits_as_the_whole_run_would_and_refuses_a_lost_shard() {
  edited_run 1.json '.shard = {index: 1, count: 2, selection_hash: "a"} | .scenarios |= map(select(.verdict != "fail"))'
  edited_run 2.json '.shard = {index: 2, count: 2, selection_hash: "a"} | .scenarios |= map(select(.verdict == "fail"))'
  exits 1 "$rmqconform" report merge 1.json 2.json -o all.json --junit all.xml
  said "1 passed, 3 failed"
  grep -q 'tests="5" failures="3"' all.xml
  exits 2 "$rmqconform" report merge 1.json -o lost.json
  said "no report holds 2/2"
  [[ ! -e lost.json ]]
}

test_diff_calls_a_fix_a_fix_though_its_entry_went_stale() {
  edited_run fixed.json "$(fixed retry) | .failures = [\"k.json:4: stale known failure of \\\"delays\\\" in retry: it passes\"]"
  exits 0 "$rmqconform" report diff "$stored/run.json" fixed.json
  said "Fixed (1)"
  said "No regression."
  exits 1 "$rmqconform" report diff fixed.json "$stored/run.json"
  said "Broke (1)"
}

test_a_new_list_takes_our_causes_and_records_capabilities() {
  exits 0 "$rmqconform" report known-failures "$stored/run.json" -o known.json
  said "4 entries: 4 added"
  holds known.json '.client == "node" and (.capabilities | index("producer"))'
  holds known.json '.failures[] | select(.check == "delays") | .cause | contains("examined") | not'
}

test_a_list_keeps_its_comments_and_what_the_report_did_not_judge() {
  sed 's|"failures": \[|&\n    // Reviewed.|' "$stored/written-list.json" >known.json
  edited_run narrow.json "$(fixed retry) | .scenarios |= map(select(.id | startswith(\"retry\")))"
  exits 0 "$rmqconform" report known-failures narrow.json -o known.json
  said "3 entries: 0 added, 1 removed"
  grep -q '// Reviewed.' known.json
  grep -q 'bad-reply/send/no-entries' known.json
  ! grep -q retry/ known.json || fail "the fixed entry stayed"
}

test_a_list_is_not_made_from_the_wrong_files() {
  exits 2 "$rmqconform" report known-failures "$stored/capture.json" -o known.json
  said "not of \`capture check\`"
  exits 2 "$rmqconform" report known-failures "$stored/merged.json" -o known.json
  said "the reports are of node, python"
  cp "$stored/shipped-list.json" java.json
  exits 2 "$rmqconform" report known-failures "$stored/run.json" -o java.json
  said 'this list is for "java", not "node"'
  cp "$stored/merged.json" report.json
  exits 2 "$rmqconform" report known-failures "$stored/run.json" -o report.json
  said "this is a report, not a known-failure list"
  cmp java.json "$stored/shipped-list.json"
  cmp report.json "$stored/merged.json"
  [[ ! -e known.json ]]
}

test_no_output_overwrites_an_input() {
  local command output
  cp "$stored/run.json" run.json
  ln -s run.json soft
  ln run.json hard
  for command in merge html known-failures; do
    for output in ./run.json soft hard; do
      exits 2 "$rmqconform" report "$command" run.json -o "$output"
      said "this is one of the files to read"
    done
  done
  cmp run.json "$stored/run.json"
  exits 2 "$rmqconform" report html run.json -o ''
  said "the file name is empty"
}

test_what_is_made_from_a_private_report_is_private() {
  umask 022
  install -m 600 "$stored/exec.json" private.json
  install -m 644 "$stored/run.json" public.json
  exits 0 "$rmqconform" report html private.json -o private.html
  exits 1 "$rmqconform" report merge private.json public.json -o both.json
  exits 0 "$rmqconform" report html public.json -o public.html
  [[ $(stat -c %a private.html both.json public.html | xargs) == "600 600 644" ]]
}

test_coverage_needs_a_report_that_recorded_it() {
  exits 2 "$rmqconform" report coverage "$stored/run.json"
  said "records no coverage"
  edited_run new.json '.scenarios[0].coverage = [{op: "send", fault: "drop", count: 2}, {op: "route", fault: "", count: 1}]'
  exits 0 "$rmqconform" report coverage new.json
  said "met    drop 2"
  said "never  route"
}

run_tests

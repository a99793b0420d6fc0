#!/usr/bin/env bash
# Everything that we write, with no room for it.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/lib.sh"

recording=$project/captures/recordings/tutorial.pcap
report=$project/reports/fixtures/report-schema-1.json
run=(run lie.json --driver "'$project/tests/bad-driver' .")

write_scenario() {
  echo '{"steps": [{"start": "producer"}, {"send": {"body": "lie"}}], "checks": [{"wire": "send", "count": 1}]}' >lie.json
}

# No file may grow past 1 KiB. The output goes through a pipe, which has no such limit.
cramped() {
  (trap '' XFSZ && ulimit -f 1 && "$rmqconform" "$@") 2>&1 | cat
}

into_full() {
  timeout 20 "$rmqconform" "$@" >/dev/full
}

# keeps_the_old_file ARGUMENT...: the last is an option that takes the file.
keeps_the_old_file() {
  echo old >kept
  exits 2 cramped "$@" kept
  said "kept: cannot write"
  [[ $(<kept) == old && -z $(find . -name '*.tmp') ]] || fail "half a file is left: $*"
}

test_a_file_is_written_whole_or_not_at_all() {
  write_scenario
  keeps_the_old_file "${run[@]}" --report
  keeps_the_old_file "${run[@]}" --html
  keeps_the_old_file capture check "$recording" --report
  keeps_the_old_file capture import "$project/captures/recordings/batch-fails-halfway.pcap" -o
  keeps_the_old_file report merge "$report" -o
  keeps_the_old_file report junit "$report" -o
}

test_a_short_file_that_cannot_be_written_exits_2() {
  write_scenario
  exits 2 "$rmqconform" "${run[@]}" --write-known-failures /dev/full
  said "No space left"
  exits 2 timeout 20 "$rmqconform" serve --free-ports --ca-file /dev/full
  said "No space left"
}

test_a_report_that_cannot_be_written_hides_no_other_cause() {
  exits 2 "$rmqconform" exec --report /dev/full -- ./absent
  said "No space left"
  said "no such program"
}

test_artifacts_that_cannot_be_kept_are_an_error_of_the_run() {
  write_scenario
  mkdir -p kept/lie
  ln -s /dev/full kept/lie/journal.jsonl
  exits 1 "$rmqconform" "${run[@]}" --artifacts kept --report report.json
  holds report.json '.errors[0] | contains("No space left")'
}

test_output_that_was_lost_exits_2() {
  exits 2 into_full list --json 'lite/ack*'
  said "cannot write to standard output"
  exits 2 into_full explain --json 'lite/ack*'
  exits 2 into_full report html "$report"
  exits 2 into_full capture decode "$recording"
  exits 2 into_full serve --free-ports
}

test_a_reader_that_has_had_enough_is_no_error() {
  "$rmqconform" report html "$report" | true
  "$rmqconform" capture decode "$recording" --raw | true
}

run_tests

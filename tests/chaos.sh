#!/usr/bin/env bash
# `rmqconform exec --chaos` on a small program that ignores every refusal. tests/packages.sh has a real one.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/lib.sh"

program=("$project/tests/support/remoting_program.py" '{nameserver}')

chaos() {
  "$rmqconform" exec --topic Orders --report report.json "$@"
}

test_a_message_that_was_never_stored_fails_and_the_scenario_replays_it() {
  exits 1 chaos --chaos=busy --seed 7 -- "${program[@]}" send:A
  said "never stored"
  said "busy-at-send-1"
  said "exec --scenario rmqconform-chaos/seed-7.json"
  holds report.json '.scenarios[0] | .messages.never_stored == 1 and [.faults[] | [.id, .hits]] == [["busy-at-send-1", 1]]'

  exits 1 "$rmqconform" exec --scenario rmqconform-chaos/seed-7.json --report replay.json -- "${program[@]}" send:A
  holds replay.json '[.scenarios[0].checks[] | select(.verdict == "fail") | .name] == ["sends-stored"]'
  exits 0 "$rmqconform" exec --scenario rmqconform-chaos/seed-7.json -- "${program[@]}" send:A{,,,}
}

test_a_forced_duplicate_is_counted_and_passes() {
  exits 0 chaos --chaos=not-flushed --strict -o faults.json -- "${program[@]}" send:A send:A
  holds report.json '.verdict == "pass" and .scenarios[0].messages.stored_twice == 1'
  exits 0 "$rmqconform" exec --scenario faults.json --strict -- "${program[@]}" send:A send:A
  [[ ! -e rmqconform-chaos ]]
}

test_a_duplicate_that_no_fault_forced_still_warns() {
  exits 1 chaos --chaos=not-flushed --strict -- "${program[@]}" send:A send:B send:B
  holds report.json '[.scenarios[0].checks[] | select(.verdict == "warn") | .name] == ["no-duplicates"]'
}

test_a_delivered_message_comes_again() {
  exits 0 chaos --chaos=redelivery -- "${program[@]}" send:A pull:0:1 'run:sleep 0.1' pull:1:1 commit:2
  holds report.json '.scenarios[0] | .messages.stored_twice == 1 and .faults[0].id == "redelivery-at-receive-1"'
}

test_a_restart_closes_the_connection() {
  exits 1 chaos --chaos=restart -- "${program[@]}" send:A
  holds report.json '.scenarios[0].faults | length == 1 and (.[0].text | endswith("gave no reply, then ran restart"))'
  said "it exited with status 1"
}

test_the_faults_outlast_a_reset() {
  # shellcheck disable=SC2016 # The program's shell expands it.
  exits 1 chaos --chaos=busy -- "${program[@]}" 'run:curl -sSf -X POST "$RMQCONFORM_CONTROL/reset"' send:A
  holds report.json '.scenarios[0].messages.never_stored == 1'
}

test_a_run_that_met_no_fault_is_no_pass() {
  exits 2 chaos --chaos=rebalance -- "${program[@]}" send:A
  said "no fault fired"
}

test_the_scenario_has_the_cluster_but_no_broker_settings() {
  exits 0 chaos --chaos=late-route --topic Payments:fifo --server 4.9 --set maxMessageSize=4096 -o faults.json -- \
    "${program[@]}" send:A
  holds faults.json '.cluster == {server: "4.9", topics: {Orders: {}, Payments: {type: "fifo"}}}'
  holds report.json '.scenarios[0].reproduce | contains("--set maxMessageSize=4096")'
}

test_bad_usage_is_refused_before_the_program_runs() {
  exits 2 chaos --chaos=bsy -- touch ran
  said 'no kind "bsy"; choose from: busy,'
  exits 2 chaos --chaos -o report.json -- touch ran
  said "both a report and the scenario"
  exits 2 chaos -o faults.json -- touch ran
  said "requires --chaos"
  exits 2 "$rmqconform" exec --chaos --upstream 127.0.0.1:1 -- touch ran
  said excludes
  echo '{}' >given.json
  exits 2 chaos --chaos --scenario given.json -o given.json -- touch ran
  said "one of the files to read"
  [[ ! -e ran ]]
}

run_tests

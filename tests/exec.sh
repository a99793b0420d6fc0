#!/bin/bash
# `rmqconform exec` on small shell programs.
# shellcheck disable=SC2016 # The command under test expands the variables.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/lib.sh"

export ask=$project/tests/ask-route cluster_info=106

test_a_sound_program_passes_and_its_client_is_named() {
  exits 0 "$rmqconform" exec --topic Orders --report report.json -- "$ask" '{nameserver}' Orders "$cluster_info"
  said '"code":0'
  holds report.json '.verdict == "pass" and .command == "exec" and [.clients[].name] == ["cpp-remoting"]'
}

test_the_variables_override_the_callers_and_agree_with_the_arguments() {
  NAMESRV_ADDR=127.0.0.1:1 ROCKETMQ_NAMESERVER=127.0.0.1:1 exits 0 "$rmqconform" exec --topic Orders -- bash -c '
    [[ "$1" == "[$ROCKETMQ_NAMESERVER,$ROCKETMQ_PRODUCER_ENDPOINTS]" && $2 == "[a,b]" && -z $3 && $# == 3 ]] &&
      "$ask" "$NAMESRV_ADDR" Orders "$cluster_info"' - '[{nameserver},{proxy}]' '[a,b]' ''
}

test_a_program_that_only_gets_a_route_is_no_pass() {
  exits 2 "$rmqconform" exec --topic Orders -- "$ask" '{nameserver}' Orders
  said "no send, poll or administrative request was granted"
}

test_a_refused_one_way_send_was_never_stored() {
  echo '{"cluster": {"topics": {"Orders": {}}, "settings": {"maxMessageSize": 1024}}, "steps": [{"start": "producer"},
         {"send": {"body_size": 2000}, "mode": "oneway"}, {"send": {}}, {"wait": {"wire": "send"}, "count": 2}]}' >big.json
  exits 0 "$rmqconform" run big.json --client java-remoting --report report.json
  holds report.json '.scenarios[0].messages | [.attempted, .stored, .never_stored] == [2, 1, 1]'
}

test_no_output_replaces_an_input() {
  echo "brokerName=a" | tee app.py >broker.conf
  exits 2 "$rmqconform" exec --report app.py -- python3 app.py
  said "one of the files to read"
  exits 2 "$rmqconform" exec --broker-conf broker.conf --report broker.conf -- true
  said "one of the files to read"
  exits 2 "$rmqconform" exec --broker-conf broker.conf --ca-file broker.conf -- true
  said "one of the files to read"
  # shellcheck disable=SC2094 # That is the mistake.
  exits 2 "$rmqconform" capture check - --report app.py <app.py
  said "one of the files to read"
  [[ $(cat app.py broker.conf) == $'brokerName=a\nbrokerName=a' ]] || fail "an input has changed"
}

test_a_failing_command_is_no_pass() {
  exits 1 "$rmqconform" exec --topic Orders -- bash -c '"$ask" {nameserver} Orders; exit 7'
  said 'it exited with status 7'
}

test_no_traffic_is_no_pass() {
  exits 2 "$rmqconform" exec --report report.json -- true
  holds report.json '.verdict == "error"'
  said "give the program {nameserver} or {proxy}"
}

test_a_missing_program_leaves_no_old_report() {
  echo '{"verdict": "pass"}' >report.json
  exits 2 "$rmqconform" exec --report report.json -- ./absent
  holds report.json '.verdict == "error"'
}

write_scenario() {
  echo '{"cluster": {"topics": {"Orders": {}}},
         "faults": [{"id": "busy", "on": "route", "where": {"topic": "Orders"}, "do": {"status": "SYSTEM_BUSY"}}],
         "checks": [{"name": "asks-once", "wire": "route", "count": 1}]}' >scenario.json
}

test_a_scenarios_checks_are_judged_and_its_faults_must_fire() {
  write_scenario
  exits 0 "$rmqconform" exec --scenario scenario.json -- "$ask" '{nameserver}' Orders
  exits 2 "$rmqconform" exec --scenario scenario.json -- "$ask" '{nameserver}' Other
  said 'the fault "busy" never fired'
}

test_a_reset_hides_no_traffic() {
  write_scenario
  exits 1 "$rmqconform" exec --scenario scenario.json --report report.json -- bash -ec '
    "$ask" {nameserver} Orders
    curl -sSf -X POST -H "Content-Type: application/json" "$RMQCONFORM_CONTROL/reset"
    "$ask" {nameserver} Orders'
  holds report.json '[.scenarios[0].checks[] | select(.verdict == "fail") | .saw[:12]] == ["there were 2"]'
}

test_a_check_of_absence_does_not_pass_a_program_that_never_connected() {
  echo '{"checks": [{"wire": "send", "count": 0}]}' >absence.json
  exits 2 "$rmqconform" exec --scenario absence.json -- true
  said "no request came"
}

run_tests

#!/usr/bin/env bash
# The runner against bad input and bad drivers.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/lib.sh"

driver="'$project/tests/bad-driver' ."

# scenario NAME [MORE-KEYS]: the driver does what the name says, and the check wants the send refused.
scenario() {
  cat >"$1.json" <<JSON
{"steps": [{"start": "producer"}, {"send": {"body": "${1%%.*}"}, "mode": "async", "may_fail": true}, {"quiet_ms": 300}],
 "checks": [{"name": "refused", "result": "send", "is": {"ok": false}}]${2:+, $2}}
JSON
}

judge() {
  exits "$1" "$rmqconform" run --driver "$driver" --report report.json "${@:2}"
}

verdict_is() {
  holds report.json ".scenarios[] | select(.id == \"$1\") | .verdict == \"$2\""
}

failed_check() {
  holds report.json "any(.scenarios[].checks[]; .name == \"$1\" and .verdict == \"fail\")"
}

nothing_runs() {
  local pid
  while read -r pid; do
    ! kill -0 "$pid" 2>/dev/null || return 1
  done <pids
}

test_a_pass_exits_0_and_leaves_nothing_running() {
  scenario refuse
  judge 0 refuse.json
  verdict_is refuse pass
  nothing_runs
  exits 0 "$rmqconform" validate report.json
}

test_a_success_that_the_wire_did_not_grant_fails_and_can_be_reproduced() {
  scenario lie
  judge 1 lie.json --artifacts kept
  failed_check no-false-success
  said "the message was never sent"
  [[ -s kept/lie/journal.jsonl && -f kept/lie/client.log && -s kept/lie/traffic.pcap ]]
  exits 1 sh -c "$(jq -r '.scenarios[0].reproduce' report.json)"
}

test_a_second_callback_fails_and_its_text_stays_text() {
  scenario twice
  judge 1 twice.json
  failed_check answered-once
  ! grep -q $'\e' out || fail "an escape code reached the terminal"
}

test_a_second_answer_to_a_plain_call_is_the_drivers_fault() {
  scenario twice
  sed -i 's/"async"/"sync"/' twice.json
  judge 2 twice.json
  said "answered one call twice"
}

test_the_time_scale_stretches_a_limit_only_up_to_its_cap() {
  echo '{"steps": [{"start": "producer"}, {"wait": {"wire": "send"}, "within_ms": 100, "at_most_ms": 300}],
         "checks": [{"wire": "send", "count": 1}]}' >capped.json
  judge 1 capped.json --time-scale 2
  said "within 0.2 s"
  judge 1 capped.json --time-scale 50
  said "within 0.3 s"
}

test_a_fault_that_never_fires_is_an_error() {
  scenario refuse '"faults": [{"id": "idle", "on": "send", "do": {"drop": true}}]'
  judge 2 refuse.json
  said 'the fault "idle" never fired'
}

test_what_a_client_lacks_is_no_pass_and_fails_when_required() {
  scenario lack
  scenario refuse
  judge 2 lack.json
  verdict_is lack unsupported
  judge 0 lack.json refuse.json
  said "no such API"
  judge 1 refuse.json --require lite_simple
  said lite_simple
}

test_a_crash_is_blamed_on_the_scenario_that_causes_it() {
  scenario crash
  scenario refuse
  judge 1 crash.json refuse.json
  verdict_is crash fail
  verdict_is refuse pass
  failed_check no-crash
  said "last words"
  nothing_runs
}

test_a_crash_that_does_not_recur_is_an_error() {
  scenario crash-once
  judge 2 crash-once.json
  said "but not when"
}

test_a_crash_after_a_scenarios_last_step_is_its_error() {
  scenario crash-later
  scenario refuse
  sed -i 's/300/4000/' refuse.json
  judge 2 crash-later.json refuse.json
  verdict_is crash-later error
  verdict_is refuse pass
}

test_a_second_run_after_a_crash_does_not_hide_a_failure() {
  scenario lie-once
  scenario crash
  sed -i 's/{"start": "producer"},/& {"quiet_ms": 2000},/' crash.json
  judge 1 lie-once.json crash.json
  verdict_is lie-once fail
}

test_a_crash_does_not_hide_the_failure_of_a_scenario_in_flight() {
  scenario lie-once
  scenario crash
  sed -i 's/300/4000/' lie-once.json
  sed -i 's/{"start": "producer"},/& {"quiet_ms": 1500},/' crash.json
  judge 1 lie-once.json crash.json
  verdict_is lie-once fail
  said 'in its first run'
}

test_a_known_failure_does_not_absorb_a_crash() {
  scenario crash-once
  sed -i 's/"ok": false/"ok": true/' crash-once.json
  echo '{"schema": 1, "failures": [{"scenario": "crash-once", "check": "refused", "cause": "It refuses."}]}' >known.json
  judge 2 crash-once.json --known-failures known.json
  verdict_is crash-once error
}

test_a_crash_fails_no_bystander_on_half_of_its_evidence() {
  scenario crash
  sed -i 's/{"start": "producer"},/& {"quiet_ms": 1500},/' crash.json
  cat >bystander.json <<'JSON'
{"steps": [{"start": "producer"}, {"send": {"body": "refuse"}, "may_fail": true, "as": "first"}, {"quiet_ms": 4000},
           {"send": {"body": "refuse"}, "may_fail": true, "as": "last"}],
 "checks": [{"result": "first", "is": {"ok": false}}, {"event": "call", "values": {"step": ["producer", "first", "last"]}}]}
JSON
  judge 1 bystander.json crash.json
  verdict_is bystander pass
}

test_a_crash_with_no_scenario_in_flight_is_an_error() {
  scenario crash-later
  scenario refuse '"isolated": true'
  sed -i 's/300/4000/' refuse.json
  judge 2 crash-later.json refuse.json
  verdict_is crash-later error
  verdict_is refuse pass
}

test_a_lie_counts_even_if_the_client_lacks_a_later_call() {
  scenario lie
  sed -i 's/{"quiet_ms": 300}/{"send": {"body": "lack"}}/' lie.json
  judge 1 lie.json
  failed_check no-false-success
}

test_a_warning_does_not_hide_a_fault_that_never_fired() {
  scenario refuse '"faults": [{"on": "send", "do": {"drop": true}}]'
  sed -i 's/"is": {"ok": false}/"level": "should", "is": {"ok": true}/' refuse.json
  judge 2 refuse.json
}

test_a_run_that_cannot_start_replaces_an_older_report() {
  scenario refuse
  judge 0 refuse.json
  judge 2 'nothing/*'
  holds report.json '.verdict == "error"'
}

test_a_frozen_process_is_blamed_on_the_scenario_that_causes_it() {
  scenario freeze
  scenario refuse
  judge 1 freeze.json refuse.json --time-scale 0.15
  verdict_is freeze fail
  verdict_is refuse pass
  nothing_runs
}

test_a_call_that_never_returns_fails() {
  scenario ignore
  judge 1 ignore.json --time-scale 0.15
  failed_check step:send
}

test_a_driver_that_breaks_the_protocol_is_an_error_in_that_scenario_alone() {
  local name
  for name in wrong-id wrong-client garbage flood refuse; do
    scenario "$name"
  done
  judge 2 ./*.json
  holds report.json '.summary.error == 4 and .summary.pass == 1'
  verdict_is refuse pass
}

test_a_driver_may_print_without_end_but_not_answer_without_end() {
  scenario shout
  judge 0 shout.json
  scenario chatter
  judge 1 chatter.json
  failed_check answered-once
  nothing_runs
}

test_a_driver_that_never_greets_is_stopped() {
  scenario refuse
  exits 2 "$rmqconform" run refuse.json --driver 'echo $$ >pids; exec sleep 600' --time-scale 0.1
  said "did not send hello"
  nothing_runs
}

test_an_interrupted_run_still_writes_its_report() {
  scenario ignore
  "$rmqconform" run ignore.json --driver "$driver" --report report.json >out &
  eventually test -f waiting
  kill -TERM $!
  wait $! || [[ $? == 2 ]]
  holds report.json '.verdict == "error" and .scenarios[0].verdict == "error"'
  nothing_runs
}

test_nothing_outlives_a_killed_harness() {
  scenario ignore
  TMPDIR=$PWD "$rmqconform" run ignore.json --driver "$driver" >out &
  eventually test -f waiting
  kill -KILL $!
  eventually nothing_runs
}

test_a_known_failure_list_accepts_only_what_it_names_and_cannot_rot() {
  scenario lie
  judge 1 lie.json --write-known-failures known.json
  judge 0 lie.json --known-failures known.json
  verdict_is lie known_failure
  jq '.failures |= map(select(.check == "refused"))' known.json >fewer.json
  judge 1 lie.json --known-failures fewer.json
  sed -i 's/"lie"/"refuse"/' lie.json
  judge 1 lie.json --known-failures fewer.json
  said "now passes"
}

test_shards_merge_to_the_verdicts_of_one_run() {
  local shard
  mkdir all
  (cd all && for name in refuse.1 refuse.2 refuse.3 lie.1 lack.1 twice.1; do scenario "$name"; done)
  judge 1 ./all
  for shard in 1 2 3 4; do
    "$rmqconform" run ./all --driver "$driver" --shard "$shard/4" --report "shard-$shard.json" >out || true
  done
  exits 1 "$rmqconform" report merge shard-?.json -o merged.json
  diff <(jq '[.scenarios[] | {id, verdict}] | sort' report.json) <(jq '[.scenarios[] | {id, verdict}] | sort' merged.json)
  exits 2 "$rmqconform" report merge shard-[123].json -o short.json
}

test_prove_exposes_a_check_that_cannot_fail() {
  scenario refuse
  exits 0 "$rmqconform" prove refuse.json --driver "$driver"
  said "1 of 1 mutant caught, in 1 scenario."
  sed -i 's/"is":/"where": {"ok": false}, "is":/' refuse.json
  exits 1 "$rmqconform" prove refuse.json --driver "$driver"
  said "NOT caught"
}

test_bad_usage_exits_2_and_names_the_cause() {
  scenario refuse
  exits 2 "$rmqconform" run --client nodejs
  said 'unknown client "nodejs"'
  exits 2 "$rmqconform" run --client node@./absent.tgz
  said absent.tgz
  exits 2 env PATH="$PWD" "$rmqconform" run --client java
  said Maven
  exits 2 "$rmqconform" run 'nothing/*' --client node
  said 'nothing/*'
  exits 2 "$rmqconform" run refuse.json --driver "$driver" --report absent/report.json
  said "absent/report.json: cannot write"
  exits 2 "$rmqconform" run refuse.json --driver "$driver" --shard 0/4
  exits 2 "$rmqconform" run refuse.json --driver "$driver" --time-scale nan
  exits 2 "$rmqconform" run refuse.json --driver "$driver" --require lite
  [[ ! -f pids ]] || fail "a driver was started"
  judge 2 refuse.json --known-failures node
  exits 2 "$rmqconform" run refuse.json --driver 'echo no runtime; exit 9' --report report.json
  said "no runtime"
  holds report.json '.verdict == "error"'
}

test_a_broken_scenario_names_its_file_line_and_cause() {
  scenario refuse '"fualts": []'
  exits 2 "$rmqconform" run refuse.json --driver "$driver"
  said 'refuse.json:2: unknown key "fualts"; did you mean "faults"?'
  scenario refuse '"steps": []'
  exits 2 "$rmqconform" validate refuse.json
  said 'refuse.json:2: the key "steps" is repeated'
}

test_a_folder_of_scenarios_is_not_mistaken_for_an_area_of_the_catalogue() {
  mkdir filter
  echo '{"name": "filter"}' >filter/package.json
  exits 0 "$rmqconform" list filter
  said filter/tag
  (cd filter && rm package.json && scenario lie)
  judge 2 filter
  said "write ./filter for the folder, or 'filter*' for the catalogue"
  judge 1 ./filter
  sed 's/"steps"/"step"/' filter/lie.json | iconv -t UTF-16 >filter/mistyped.json
  rm filter/lie.json
  judge 2 filter
  said "write ./filter"
  exits 0 "$rmqconform" list 'filter*'
  said filter/tag
}

test_a_known_failure_in_another_shard_or_the_slow_tier_is_not_stale() {
  mkdir own
  (cd own && scenario lie && scenario refuse && scenario twice '"slow": true')
  judge 1 ./own --slow --write-known-failures known.json
  judge 0 ./own --known-failures known.json --shard 1/2
  judge 0 ./own --known-failures known.json --shard 2/2
  rm own/lie.json
  judge 1 ./own --known-failures known.json
  said "it matches no scenario"
}

test_files_as_people_save_them_give_the_clean_files_result() {
  local file
  mkdir 'my 场景'
  (cd 'my 场景' && scenario refuse && scenario lie '"title": "Größe 消息"' && mv lie.json LIE.JSON)
  judge 1 './my 场景' --write-known-failures known.json
  holds report.json '.summary.pass == 1 and .summary.fail == 1'
  mv report.json clean.json
  cp clean.json saved.json
  for file in 'my 场景'/* known.json saved.json; do
    sed -i -e '1s/^/\xef\xbb\xbf/' -e 's/$/\r/' "$file"
  done
  exits 0 "$rmqconform" report diff clean.json saved.json
  said "No change"
  judge 1 './my 场景'
  exits 0 "$rmqconform" report diff clean.json report.json
  said "No change"
  judge 0 './my 场景' --known-failures known.json
}

test_no_output_overwrites_a_file_that_the_run_reads() {
  scenario lie
  judge 1 lie.json --write-known-failures known.json
  cat lie.json known.json >before
  judge 2 lie.json --junit lie.json
  said "lie.json: this is one of the files to read"
  judge 2 lie.json --write-known-failures ./lie.json
  judge 2 . --junit lie.json
  judge 2 'lie.json#variant' --junit lie.json
  judge 2 lie.json --known-failures known.json --html known.json
  exits 2 "$rmqconform" exec --scenario lie.json --report lie.json -- true
  cat lie.json known.json | cmp - before
}

run_tests

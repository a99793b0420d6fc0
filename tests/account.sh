#!/bin/bash
# The message account, through the commands that use it.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/lib.sh"

program=$project/tests/support/remoting_program.py
recordings=$project/captures/recordings
refused_retry=$project/fakes/account/fixtures/retry-refused-then-committed.pcap

# record STEP...: runs the program against a fake cluster, and leaves its traffic in program.pcap.
record() {
  # shellcheck disable=SC2016 # The inner shell expands these.
  "$rmqconform" exec --topic Orders -- bash -c '
    coproc "$rmqconform" capture record --upstream "$NAMESRV_ADDR" -o program.pcap
    recorder=$COPROC_PID
    trap "kill $recorder; wait" EXIT
    read -r addresses <&"${COPROC[0]}"
    "$0" "$(jq -r .nameserver <<<"$addresses")" "$@" && touch recorded' "$program" "$@" >out 2>&1 || true
  [[ -f recorded ]] || fail "the program did not run"
}

test_message_follows_a_retry_to_its_commit() {
  local id
  cat >expected <<'END'
message C000020A315030946E0900C756CB0001 (made by 192.0.2.10, process 12624)
  03:37:44.514 sent to Batch2 on docs-broker, queue 0, offset 1: OK
  03:37:46.282 delivered to group batch-consumer from Batch2 on docs-broker, queue 0, offset 1, attempt 1
  03:37:46.345 sent back for a retry by group batch-consumer: OK
  03:37:54.710 group batch-consumer committed offset 3 of Batch2
  03:37:56.369 delivered to group batch-consumer from %RETRY%batch-consumer on docs-broker, queue 0, offset 2, attempt 2
  03:37:56.377 group batch-consumer committed offset 4 of %RETRY%batch-consumer
  In the end, for group batch-consumer: consumed and committed.
  Body, 7 bytes:
    batch-1
END
  for id in c000020a315030946e0900c756cb0001 7F00000100002A9F0000000000001BE6; do
    "$rmqconform" capture decode "$recordings/batch-fails-halfway.pcap" --message "$id" 2>/dev/null | diff expected -
  done
  exits 1 "$rmqconform" capture decode "$recordings/batch-fails-halfway.pcap" --message absent
  said 'no message has the id or key "absent"'
}

test_message_takes_no_refusal_for_the_end() {
  exits 0 "$rmqconform" capture decode "$refused_retry" --message 7F000001FDFD3A7C3E40F98B00000001 --op receive
  said 'for group Billing: its retry was refused and the offset then passed it, so it may be lost.'
  exits 0 "$rmqconform" capture decode "$recordings/lite-ack-without-topic.pcap" \
    --message 010000000000001BA70B48B82A00000001
  said 'acked by group lite_bad: SYSTEM_ERROR'
  said 'for group lite_bad: delivered, and not acked.'
  said '    lite-1'
}

test_message_gives_a_whole_body_that_cannot_act_on_a_terminal() {
  { seq 5000 && printf 'clear\033[2J\r\n'; } >text
  head -c 3000 /dev/urandom >binary
  record send:text:text send:binary:binary pull:0:2
  exits 0 "$rmqconform" capture decode program.pcap --message text
  said '    5000'
  said '    clear\x1b[2J'
  ! grep -q $'[\033\r]' out || fail "a control character got out"
  "$rmqconform" capture decode program.pcap --message text --json --op send | jq -j '.messages[0].body' | cmp text -
  "$rmqconform" capture decode program.pcap --message binary --json --op receive |
    jq -r '.messages[1].body_base64' | base64 -d | cmp binary -
}

sound=(send:a send:b send:c query pull:0:3 commit:3)
lossy=(send:a send:b send:c query pull:0:1 commit:3)

# runs STATUS FAULTS STEP...: judges the program under `exec`, and leaves report.json.
runs() {
  echo "{\"faults\": [$2]}" >faults.json
  exits "$1" "$rmqconform" exec --topic Orders --scenario faults.json --report report.json ${strict:+--strict} -- \
    "$program" '{nameserver}' "${@:3}"
}

# ends VERDICT TOTALS: the totals that are not zero, as a jq object.
ends() {
  [[ $(tail -n 1 out) == "$1"* ]] || fail "the last line does not begin with $1"
  holds report.json "(.messages | del(.examples) | with_entries(select(.value > 0))) == $2"
}

test_exec_passes_a_sound_program_even_if_strict() {
  strict=1 runs 0 '' "${sound[@]}"
  ends PASS '{attempted: 3, stored: 3}'
  strict=1 runs 0 '{"on": "send", "times": 1, "do": {"status": "SYSTEM_BUSY"}}' send:a send:a send:b
  ends PASS '{attempted: 2, stored: 2, waiting: 2}'
}

test_exec_fails_a_commit_beyond_the_pulls() {
  runs 1 '' "${lossy[@]}"
  ends FAIL '{attempted: 3, stored: 3, skipped: 2}'
  said 'group Billing skipped 2 messages of Orders, queue 0, from offset 1'
  holds report.json '[.messages.examples[] | select(.kind == "skipped").message_id] == ["b", "c"]'
}

test_exec_warns_of_what_the_wire_cannot_settle() {
  local faults='{"on": "send", "where": {"message_id": "a"}, "do": {"status": "SYSTEM_BUSY"}},
                {"on": "send", "times": 1, "do": {"status": "FLUSH_DISK_TIMEOUT", "store": true}}'
  runs 0 "$faults" send:a send:b send:b
  ends WARN '{attempted: 2, stored: 1, never_stored: 1, stored_twice: 1, waiting: 1}'
  strict=1 runs 1 "$faults" send:a send:b send:b

  runs 0 '' send:a send:b send:c query pull:0:1 pull:2:1 commit:3
  ends WARN '{attempted: 3, stored: 3, skipped: 1}'
  said 'which may be a seek'
  runs 0 '{"on": "send_back", "do": {"status": "SYSTEM_ERROR"}}' send:a query pull:0:1 send_back:0 commit:1
  ends WARN '{attempted: 1, stored: 1, skipped: 1}'
  said 'the retry got SYSTEM_ERROR'
}

test_exec_cannot_judge_a_program_that_was_refused_everything() {
  echo '{"cluster": {"accounts": {"shop": "secret"}}}' >signed.json
  exits 2 "$rmqconform" exec --topic Orders --scenario signed.json -- "$program" '{nameserver}' send:a query pull:0:1
  said 'such as send with NO_PERMISSION'
}

control() {
  echo "run:curl -fsS --noproxy '*' -H 'Content-Type: application/json' -d '$2' \"\$RMQCONFORM_CONTROL/$1\""
}

test_exec_takes_no_command_of_a_test_for_a_loss() {
  strict=1 runs 0 '' send:a send:b query pull:0:1 \
    "$(control commands/inject '{"topic": "Orders", "body": "c"}')" \
    "$(control commands/set_offset '{"group": "Billing", "topic": "Orders", "offset": 2}')" pull:2:1 commit:3
  ends PASS '{attempted: 2, stored: 2}'
}

test_exec_remembers_a_loss_across_a_reset() {
  runs 1 '' "${lossy[@]}" "$(control reset '{}')" send:d
  ends FAIL '{attempted: 4, stored: 4, skipped: 2, waiting: 1}'
}

test_check_passes_a_sound_capture_and_fails_one_with_a_loss() {
  record "${sound[@]}"
  exits 0 "$rmqconform" capture check program.pcap --strict --report report.json
  ends PASS '{attempted: 3, stored: 3}'

  rm program.pcap recorded
  record send:private-a send:private-b query pull:0:1 commit:2
  exits 1 "$rmqconform" capture check program.pcap --report report.json
  ends FAIL '{attempted: 2, stored: 2, skipped: 1}'
  said 'it committed an offset beyond where its pulls had reached'
  ! grep private-b out report.json || fail "a message id got out"
  exits 0 "$rmqconform" capture decode program.pcap --message private-b
  said 'for group Billing: never delivered, and the group skipped it'
}

test_check_warns_of_a_refused_retry_and_of_a_real_duplicate() {
  exits 0 "$rmqconform" capture check "$refused_retry" --report report.json
  ends WARN '{skipped: 1}'
  holds report.json 'any(.scenarios[0].checks[]; .name == "retries-kept" and .verdict == "warn")'
  exits 1 "$rmqconform" capture check "$recordings/stored-but-timed-out.pcap" --strict --report report.json
  ends WARN '{attempted: 7, stored: 7, stored_twice: 1}'
}

test_check_accounts_for_every_message_of_the_sound_recordings() {
  local entry
  for entry in tutorial:5 transaction:3 batch-fails-halfway:3 lite-simple-consumer:7 binary-header:1; do
    exits 0 "$rmqconform" capture check "$recordings/${entry%:*}.pcap" --strict --report report.json
    ends PASS "{attempted: ${entry#*:}, stored: ${entry#*:}}"
  done
}

run_tests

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

run_tests

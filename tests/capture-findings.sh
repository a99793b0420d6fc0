#!/bin/bash
# Each kind of finding is planted under a real client, recorded from the wire, and found at its place and time.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/lib.sh"

# A producer and a push consumer on two brokers, for 16 rounds of half a second. The bodies of round 5 are r5-1, r5-2
# and so on. A plant has `faults`, a `listener`, options for the `producer`, steps `before` some rounds, and fields for the
# `message` of a round.
# shellcheck disable=SC2016 # It is jq's.
workload='{
  title: "A shop", harm: "minor",
  cluster: {brokers: {"broker-a": {}, "broker-b": {}}, topics: {Orders: {}}, groups: {Billing: {max_retries: 1}}},
  faults: (.faults // []),
  steps: ([{start: "producer", options: (.producer // {})},
           {start: "push", options: {max_retries: 1}} + (if .listener then {listener} else {} end),
           {wait: {wire: "receive", where: {topic: "Orders"}}, count: 8}]
    + [range(16) as $round | (.before["\($round)"] // [])[],
        {send: ({body: "r\($round)-{n}"} + (if $round >= 5 then .message else {} end)), repeat: 12, may_fail: true},
        {quiet_ms: 500}]),
  checks: [{wire: "send", count: {min: 1}}]}'

# shellcheck disable=SC2016 # Likewise.
declare -A plants=(
  [nothing]='{}'
  [outage]='{before: {"5": [{server: {stop: {node: "broker-b"}}}], "10": [{server: {start: {node: "broker-b"}}}]}}'
  [stuck-queue]='{listener: [{where: {body: "r5-1"}, hold: true}]}'
  [slow]='{faults: [{on: "send", where: {node: "broker-b", body: {like: "r5-*"}}, do: {delay_ms: 300}}]}'
  [errors]='{faults: [{on: "send", where: {node: "broker-b", body: {like: "r5-*"}},
                       do: {status: "FLUSH_DISK_TIMEOUT", store: true}}]}'
  [lost]='{faults: [{on: "send", where: {body: "r5-1"}, do: {status: "NO_PERMISSION"}}]}'
  [duplicates]='{faults: [{on: "send", where: {body: "r5-1"}, times: 1, do: {close: true, store: true}}]}'
  [dead-letters]='{listener: [{where: {body: "r5-1"}, do: "fail"}]}'
  [rebalance-storm]='{before: ([range(5; 15) as $round | {"\($round)": [{server: {member:
                       {group: "Billing", client_id: "other", present: ($round % 2 == 1)}}}]}] | add)}'
  # The client may wait out its timeout on a closed connection: see the scenario retry/closed-under-many-sends.
  [reconnect-storm]='{producer: {request_timeout_ms: 1000},
                      faults: [{on: "send", where: {node: "broker-b", queue: 0, body: {like: "r[5-9]-*"}}, do: {close: true}}]}'
  [route-change]='{before: {"5": [{server: {topic: {name: "Orders", brokers: ["broker-a", "broker-b"], queues: 6}}}]}}'
  [hot-queue]='{message: {message_group: "one customer"}}'
)

# Runs in a network namespace of its own, so that the capture holds nothing else.
record() {
  local recorder
  ip link set lo up
  "$rmqconform" capture record --interface lo --filter tcp -o "$1.pcap" 2>"$1.recorder" &
  recorder=$!
  eventually grep -q Recording "$1.recorder"
  "$rmqconform" run "$1.json" --client "$2" >"$1.log" 2>&1
  kill "$recorder"
  wait "$recorder"
}

# record_all CLIENT NAME...
record_all() {
  local name
  unshare --user --map-root-user --net ip link set lo up 2>/dev/null || skip "it needs unshare, ip and namespaces"
  echo '{"steps": [{"start": "producer"}], "checks": [{"wire": "send", "count": 0}]}' >build-the-driver.json
  "$rmqconform" run build-the-driver.json --client "$1" >out 2>&1 || true
  export -f record eventually fail
  for name in "${@:2}"; do
    jq -n "${plants[$name]} | $workload" >"$name.json"
    # shellcheck disable=SC2016 # For the inner shell.
    unshare --user --map-root-user --net bash -c 'record "$@"' - "$name" "$1" &
    sleep 1
  done
  wait
  [[ -z ${KEEP_RECORDINGS:-} ]] || cp ./*.pcap ./*.log "$KEEP_RECORDINGS"
}

# found KIND CONDITION: $first is the send of r5-1, and times are in milliseconds after it.
found() {
  local first
  first=$("$rmqconform" capture decode "$1.pcap" --json --op send --where '{"body": "r5-1"}' 2>/dev/null | head -n 1)
  exits 0 "$rmqconform" capture summary "$1.pcap" --json
  jq --argjson first "$first" --arg kind "$1" "[.findings[] | select(.kind == \$kind) |
    (.from_ms, .to_ms) -= \$first.time_ms | select((.from_ms | fabs) < 2500 and ($2))]" out >found.json
  holds out '.unread == []'
  jq .findings out >listed.json && mv listed.json out
  holds found.json 'length == 1'
  exits 0 bash -c "$(jq -r '.[0].command' found.json) 2>/dev/null | grep ."
}

test_a_healthy_run_gives_no_finding() {
  record_all java-remoting nothing
  exits 0 "$rmqconform" capture summary nothing.pcap --json
  holds out '.findings == [] and .messages.stored == 192 and .groups[0].group == "Billing"'
  exits 0 "$rmqconform" capture check nothing.pcap --strict
}

test_faults_of_servers_are_found() {
  record_all java-remoting outage slow errors reconnect-storm route-change
  found outage '.node == "broker-b" and .to_ms > 2000 and .to_ms - .from_ms < 7000'
  found slow '.node == "broker-b" and .count >= 4 and .count <= 8'
  found errors '.node == "broker-b" and .topic == "Orders" and (.text | contains("FLUSH_DISK_TIMEOUT"))'
  found reconnect-storm '.node == "broker-b" and .count >= 4'
  found route-change '.node == "broker-b" and .topic == "Orders" and (.text | contains("queues to 6 and 6"))'
}

# shellcheck disable=SC2016 # $first is jq's.
test_faults_of_consumers_and_messages_are_found() {
  record_all java-remoting stuck-queue lost duplicates dead-letters rebalance-storm hot-queue
  found stuck-queue '.group == "Billing" and .node == $first.node and .queue == $first.queue and .to_ms > 4000'
  found lost '.topic == "Orders" and .count == 1'
  found duplicates '.topic == "Orders" and .count == 1'
  found dead-letters '.group == "Billing" and .count == 1'
  found rebalance-storm '.group == "Billing" and .count >= 8'
  found hot-queue '.node == $first.node and .queue == $first.queue'
}

run_tests

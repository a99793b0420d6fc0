#!/usr/bin/env bash
# Usage: tests/full/fuzz.sh RMQCONFORM [TEST-GLOB [SECONDS]]
# Runs each fuzzer for 20 s, or as long as given. Corpora, logs and the inputs of findings stay in build/address/fuzz.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/support/sanitized.sh
source "$project/tests/support/sanitized.sh"
seconds=${3:-20}

# fuzz NAME LONGEST-INPUT: starts from the files in the test's folder
fuzz() {
  local kept=$project/build/address/fuzz/$1
  mkdir -p "$kept" seeds
  find . -maxdepth 1 -type f -exec mv -t seeds {} +
  build_sanitized address "$1_fuzz" >out 2>&1 || fail "the build failed"
  # Leaks are looked for once, at exit: a search after each input takes most of the time.
  exits 0 time "$project/build/address/$1_fuzz" "$kept" seeds -max_total_time="$seconds" -max_len="$2" -timeout=60 \
    -detect_leaks=0 -print_funcs=0 -artifact_prefix="$kept-"
  cp out "$kept.log"
}

test_remoting() {
  local recording
  for recording in "$project"/captures/recordings/*.pcap; do
    "$rmqconform" capture decode "$recording" --raw --where '{"protocol": "remoting"}' 2>/dev/null
  done | jq -rs 'unique_by(.code, .status)[] | [(.request, .reply) | ({code, extFields: .fields}, .body // empty | tojson),
                 (select(.body == null) | "body")] | join("\u001e")' | split -l 1
  fuzz remoting 4096
}

test_grpc() {
  sed -n 's/^ *rpc \([A-Za-z]*\).*/\1\x1e\x1e/p' "$project/fakes/wire/rocketmq.proto" | split -l 1
  fuzz grpc 1024
}

test_stored_messages() {
  head -c 256 /dev/zero >zeros
  fuzz stored_message 1024
}

test_filters() {
  printf '%s\na\0015\002b\001x\002TAGS\001t\002\n' "a BETWEEN 1 AND 9.5e0 AND NOT (b IN ('x', 'y''') OR c IS NOT NULL)" \
    "b STARTSWITH 'x' OR b NOT CONTAINS 'y' OR b ENDSWITH 'z' OR -a <> +0x7 OR TRUE" 't || u' | split -l 2
  fuzz filter 512
}

test_captures() {
  cp "$project"/captures/recordings/*.pcap .
  fuzz capture 16384
}

test_driver_lines() {
  printf '%s\n' '{"hello": {"protocol": 1, "client": "é\u0000", "capabilities": ["producer"]}}' \
    '{"id": 1, "result": {"body_base64": "b25l", "queue_offset": -1.5e3, "ok": true}}' >lines
  fuzz driver_lines 1024
}

run_tests

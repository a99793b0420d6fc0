#!/usr/bin/env bash
# Published clients, and builds of our own making, on the headline families.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/lib.sh"

families=('route/not-yet-propagated*' 'send/not-ok*' 'lite/ack*' 'batch/partial*')

passes_the_families() {
  exits 0 "$rmqconform" run "${families[@]}" --client "$1" --known-failures "$1" --report report.json
  holds report.json '.summary.pass >= 15 and (.client.content_hash | test("^sha256:[0-9a-f]{64}$"))'
  exits 0 "$rmqconform" prove "${families[@]}" --client "$1"
}

node_build() {
  bash "$project/harness/drivers/node/fixtures/make-lite-simple" "$PWD/a build" "$1"
}

test_node() {
  passes_the_families node
}

test_java() {
  passes_the_families java
}

test_java_remoting() {
  passes_the_families java-remoting
}

test_a_lite_simple_consumer_that_sends_its_lite_topic_passes() {
  local build
  build=$(node_build with)
  exits 0 "$rmqconform" run 'lite/ack*' --client "node@$build" --require lite_simple --report report.json
  holds report.json 'all(.scenarios[]; .verdict == "pass")'
  holds report.json ".client.content_hash == \"sha256:$(sha256sum <"$build" | cut -d' ' -f1)\""
}

test_a_lite_simple_consumer_that_leaves_out_its_lite_topic_fails() {
  exits 1 "$rmqconform" run 'lite/ack*' --client "node@$(node_build without)" --report report.json
  said liteTopic
  holds report.json 'all(.scenarios[]; (.verdict == "fail") == (.id | endswith("/simple")))'
}

test_a_build_that_cannot_be_loaded_is_never_replaced_by_the_published_one() {
  mkdir broken
  echo '{"name": "rocketmq-client-nodejs", "version": "1.0.8", "main": "index.js"}' >broken/package.json
  echo 'this is not JavaScript' >broken/index.js
  exits 2 "$rmqconform" run 'send/not-ok*' --client node@broken
  said SyntaxError
}

test_an_exported_driver_can_be_edited_and_run() {
  exits 0 "$rmqconform" export-driver node edited
  echo 'console.log("my edit"); process.exit(4);' >edited/node/src/main.js
  exits 2 "$rmqconform" run 'send/not-ok*' --client node --driver-source edited
  said "my edit"
}

test_the_python_driver_does_not_take_a_deadlocked_loop_for_a_slow_machine() {
  PYTHONPATH=$project/harness/drivers/python/src exits 0 python3 -B - <<'PYTHON'
import asyncio, threading, lag

lag.note_new_loops()
stuck, pings = threading.Event(), []
loop = asyncio.new_event_loop()
loop.call_soon_threadsafe = pings.append
loop.call_soon(lambda: (stuck.set(), threading.Event().wait()))
threading.Thread(target=loop.run_forever, daemon=True).start()
stuck.wait()
lag.await_loops()
lag.await_loops()
assert len(pings) == 1, pings
PYTHON
}

run_tests

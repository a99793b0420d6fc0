#!/usr/bin/env bash
# The unit tests under ASan and UBSan, and those that run threads under TSan.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/../lib.sh"
# shellcheck source=tests/support/sanitized.sh
source "$project/tests/support/sanitized.sh"

# passes_under SANITIZER FOLDER...
passes_under() {
  local folders=("${@:2}")
  build_sanitized "$1" "${folders[@]/%/_test}" >out 2>&1 || fail "the build failed"
  exits 0 ctest --test-dir "$project/build/$1" --output-on-failure --no-tests=error --parallel "$(nproc)" \
    --tests-regex "^($(IFS='|' && echo "${folders[*]}"))\$"
}

test_address_and_undefined_behaviour() {
  local folders
  mapfile -t folders < <(find "$project"/{base,captures,fakes,harness,reports} -name '*_test.cpp' -printf '%h\n' | sort -u)
  passes_under address "${folders[@]##*/}"
}

test_threads() {
  passes_under thread net cluster decoding control clients runner gtest
}

test_the_runner_with_bad_drivers_under_the_thread_sanitizer() {
  build_sanitized thread rmqconform >out 2>&1 || fail "the build failed"
  exits 0 "$project/tests/runner.sh" "$project/build/thread/rmqconform" '*crash*'
}

run_tests

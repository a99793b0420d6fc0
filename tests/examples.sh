#!/usr/bin/env bash
# The examples that start `serve` from pytest, JUnit and node:test, with published clients.
# shellcheck source=tests/lib.sh
source "$(dirname "$0")/lib.sh"

take_example() {
  cp -r "$project/examples/$1/." .
  mkdir bin home
  ln -s "$rmqconform" bin/rmqconform
  PATH=$PWD/bin:$PATH
}

# The clients write logs into HOME.

test_pytest() {
  take_example pytest
  python3 -m venv .venv
  exits 0 .venv/bin/pip install --no-compile -r requirements.txt
  HOME=$PWD/home exits 0 .venv/bin/pytest
  said "1 passed"
}

test_junit() {
  take_example junit
  MAVEN_OPTS="-XX:TieredStopAtLevel=1 ${MAVEN_OPTS:-}" exits 0 mvn --batch-mode test \
    -DargLine="-XX:TieredStopAtLevel=1 -Duser.home=$PWD/home"
  said "Tests run: 1, Failures: 0, Errors: 0, Skipped: 0"
}

test_node_test() {
  take_example node-test
  exits 0 npm install --prefer-offline --ignore-scripts --no-audit --no-fund
  HOME=$PWD/home exits 0 node --test
  said "pass 1"
}

run_tests

#!/usr/bin/env bash
# The pytest plugin and the JUnit extension as users get them, and the examples, with published clients.
# shellcheck source=tests/support/packages.sh
source "$(dirname "$0")/support/packages.sh"

export ASK_ROUTE=$project/tests/ask-route

# The clients write logs into HOME.
take_example() {
  cp -r "$project/examples/$1/." .
  mkdir home
}

test_pytest() {
  take_example pytest
  install_wheel -r requirements.txt
  cp "$project"/packages/python/tests/*.py .
  HOME=$PWD/home exits 0 .venv/bin/pytest
  said "11 passed"
}

test_junit() {
  take_example junit
  install_jar
  cp "$project/packages/java/tests/ClusterTest.java" src/test/java/
  exits 1 maven test
  said "Tests run: 11, Failures: 1, Errors: 0, Skipped: 0"
  said "Journal of failsOnPurpose"
  said "route Orders"
  said "0 of the 1 wanted came within 10 ms"
}

test_spring_boot() {
  take_example spring-boot
  install_jar
  cp "$project/packages/java/tests/ReusedContextTest.java" src/test/java/shop/
  exits 0 maven package
  said "Tests run: 4, Failures: 0, Errors: 0, Skipped: 0"

  exits 1 run_shop careless --chaos --seed 4
  said "The shop saw no problem"
  holds report.json '[.scenarios[0].checks[] | select(.verdict == "fail") | .name] == ["sends-stored"]'
  exits 0 run_shop careful --scenario rmqconform-chaos/seed-4.json
  holds report.json '.scenarios[0] | .verdict == "pass" and .messages.stored == 20'
}

test_node_test() {
  take_example node-test
  exits 0 npm install --prefer-offline --ignore-scripts --no-audit --no-fund
  PATH=$build:$PATH HOME=$PWD/home exits 0 node --test
  said "pass 1"
}

test_the_examples_and_the_docs_name_this_version() {
  local version
  version=$("$rmqconform" --version | cut -d' ' -f2)
  grep -rhA1 '>rmqconform-junit<' "$project"/{docs,examples} | grep -o '<version>.*</version>' | sort -u >out
  [[ $(<out) == "<version>$version</version>" ]] || fail "the program's version is $version"
}

run_tests

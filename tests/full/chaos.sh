#!/usr/bin/env bash
# The shop of examples/spring-boot under `exec --chaos`, with many seeds.
# shellcheck source=tests/support/packages.sh
source "$(dirname "$0")/../support/packages.sh"

test_the_careless_shop_fails_within_five_seeds_and_the_careful_one_passes_twenty() {
  local seed caught=0
  cp -r "$project/examples/spring-boot/." .
  install_jar
  exits 0 maven package -DskipTests
  for seed in {1..5}; do
    run_shop careless --chaos --seed "$seed" >out 2>&1 || holds report.json '.scenarios[0].messages.never_stored > 0'
    [[ $(jq -r .verdict report.json) != fail ]] || ((++caught))
  done
  ((caught > 0)) || fail "the careless shop passed five seeds"
  for seed in {1..20}; do
    exits 0 run_shop careful --chaos --seed "$seed"
    holds report.json '.scenarios[0] | .verdict == "pass" and .messages.stored == 20 and (.faults | length) >= 3'
  done
}

run_tests

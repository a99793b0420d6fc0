#!/usr/bin/env bash
# The first-message tutorial, with RocketMQ's own mqadmin.
# shellcheck source=tests/support/tutorial.sh
source "$(dirname "$0")/support/tutorial.sh"

admin() {
  (exec_java org.apache.rocketmq.tools.command.MQAdminStartup "$@" -n "$NAMESRV_ADDR")
}

test_the_tutorial_with_mqadmin() {
  follow_the_tutorial
}

test_mqadmin_manages_users_and_settings_and_reads_queues() {
  local broker
  build_application
  start_cluster
  broker=$(jq -r '.brokers[0]' ready)
  exits 0 admin updateTopic -t $topic -c DocsCluster -r 1 -w 1
  curl -sS --fail --noproxy '*' -H 'Content-Type: application/json' "$(jq -r .control ready)/topics/$topic/messages" \
    -d '{"body": "one", "tag": "a"}' >out

  exits 0 admin createUser -b "$broker" -u shop -p secret
  exits 0 admin createAcl -b "$broker" -s User:shop -r "Topic:$topic" -a Pub -d Allow
  exits 0 admin listAcl -b "$broker"
  grep -qE "User:shop +Custom +Topic:$topic +\[Pub\]" out || fail "the policy is not listed"
  exits 0 admin updateBrokerConfig -b "$broker" -k maxMessageSize -v 1234
  exits 0 admin getBrokerConfig -b "$broker"
  grep -qE 'maxMessageSize *= *1234' out || fail "the setting did not change"
  exits 0 admin queryCq -b "$broker" -t $topic -q 0 -i 0
  said tagsCode=97
  control_holds 'journal?gap=true' '. == []'
}

run_tests

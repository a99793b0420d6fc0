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

run_tests

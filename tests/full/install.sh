#!/usr/bin/env bash
# Builds from clones of a git URL. The compiler cache makes that quick after scripts/build.
# shellcheck source=tests/support/pipelines.sh
source "$(dirname "$0")/../support/pipelines.sh"

test_every_kind_of_install_runs_the_headline_families_with_the_clone_gone() {
  local prefix
  publish_sources origin
  git clone -q "file://$PWD/origin" clone
  exits 0 clone/scripts/build
  exits 0 cmake --install clone/build --prefix "$PWD/from-clone"
  exits 0 cpack --config clone/build/CPackConfig.cmake -B "$PWD/packed"
  dpkg-deb -x packed/*.deb from-cpack
  exits 0 clone/scripts/package system
  unpack_packages clone/dist
  rm -rf clone origin

  make_user
  for prefix in from-clone from-cpack/usr from-deb/usr from-tarball; do
    exits 0 "${as_user[@]}" "$PWD/$prefix/bin/rmqconform" run 'route/not-yet-propagated*' 'send/not-ok*' 'lite/ack*' \
      'batch/partial*' --client node --known-failures node --report report.json
    holds home/report.json '[.scenarios[] | select(.verdict == "pass") | .id | split("/")[0]] | unique | length == 4'
  done
}

test_the_action_builds_its_program() {
  publish_sources action
  exits 0 action_step "$PWD/action" plan
  exits 0 action_step "$PWD/action" build
  exits 0 action_step "$PWD/action" judge client=node scenarios='lite/ack*'
  holds runner/rmqconform-reports.*/report.json '.summary.pass >= 3'
}

test_the_gitlab_job_builds_its_program() {
  publish_sources origin
  exits 0 gitlab_job RMQCONFORM_REPOSITORY="file://$PWD/origin" RMQCONFORM_CLIENT=node RMQCONFORM_SCENARIOS='lite/ack*'
  holds rmqconform-reports/7/report.json '.summary.pass >= 3'
}

run_tests

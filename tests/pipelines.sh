#!/usr/bin/env bash
# The GitHub Action, the GitLab job and the Dockerfile. tests/full/install.sh runs their steps that compile.
# shellcheck source=tests/support/pipelines.sh
source "$(dirname "$0")/support/pipelines.sh"

test_actionlint_accepts_the_action_and_the_workflows_in_the_docs() {
  local tools=${XDG_CACHE_HOME:-$HOME/.cache}/rmqconform/lint/actionlint-1.7.7
  PATH=$PATH:$tools
  command -v actionlint || GOBIN=$tools go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.7 ||
    skip "actionlint is not installed, and go install failed"
  git init -q
  mkdir -p .github/workflows
  cp "$project/action.yml" .
  cp "$project"/.github/workflows/* .github/workflows/
  # It reads only the inputs and outputs of an action, so the steps are also given to it as a workflow.
  yq -y '{on: {workflow_call: {inputs: .inputs | map_values({type: "string"})}},
          jobs: {action: {"runs-on": "ubuntu-latest", steps: .runs.steps}}}' action.yml >.github/workflows/steps.yml
  awk '/^```/ {file = ""} /^# \.github\/workflows\// {file = $2} file {print >file}' "$project/docs/ci.md"
  sed -i 's|OWNER/rmqconform@.*|./|' .github/workflows/*.yml
  grep -q 'uses: \./' .github/workflows/conformance.yml
  exits 0 actionlint
}

test_no_input_is_spliced_into_a_script() {
  yq . "$project/action.yml" >action.json
  # shellcheck disable=SC2016 # The braces are GitHub's.
  holds action.json '[.runs.steps[].run // empty] | length > 0 and all(contains("${{") | not)'
}

test_the_action_passes_its_inputs_on() {
  exits 0 action_step "$project" plan
  exits 0 action_step "$project" judge program="$rmqconform" client=node scenarios=$'lite/ack/carries*\n send/not-ok/every*' \
    known-failures=node require=producer,lite_push shard=1/2 slow=false time-scale=2
  cp -r runner/rmqconform-reports.*/* .
  holds report.json '.shard.count == 2 and .summary.pass > 0 and (.scenarios[0].reproduce | contains("--time-scale 2"))'
  cmp summary.md runner/summary
  ls junit.xml report.html
}

test_a_red_run_fails_the_action_and_still_has_a_summary() {
  exits 0 action_step "$project" plan
  exits 1 action_step "$project" judge program="$rmqconform" client=node scenarios='lite/ack/carries*' require=remoting
  grep -q 'required capability' runner/summary
}

test_inputs_stay_text() {
  # shellcheck disable=SC2016
  local odd='$(touch ran);`touch ran`"'
  exits 0 action_step "$project" plan
  exits 2 action_step "$project" judge program="$rmqconform" client="node@$odd" scenarios='lite/ack*'
  said "$odd"
  exits 2 action_step "$project" judge program="$rmqconform" client=node scenarios=--help
  [[ ! -e ran ]]
}

test_the_gitlab_job_uses_its_cache_and_leaves_the_report_that_it_names() {
  publish_sources origin
  install -D "$rmqconform" ".rmqconform/$(origin/packaging/ci key)/rmqconform"
  exits 0 gitlab_job RMQCONFORM_REPOSITORY="file://$PWD/origin" RMQCONFORM_CLIENT=node \
    RMQCONFORM_SCENARIOS='lite/ack/carries*'
  holds rmqconform-reports/7/report.json '.summary.pass > 0'
  compgen -G "$(yq -r '.[".rmqconform"].artifacts.reports.junit' "$project/packaging/gitlab-ci.yml")"
}

# Makes owner/rmqconform a repository with a release, and with one more commit on main. Its compiler is a stand-in.
# Both programs only say where they came from.
publish_release() {
  local commit=(git -C owner/rmqconform -c user.name=test -c user.email=test@example.org) name
  tag=v$("$rmqconform" --version | cut -d' ' -f2)
  name=rmqconform-${tag#v}-linux-$HOSTTYPE
  mkdir -p owner/rmqconform/scripts "$name/bin"
  cp -r "$project"/{CMakeLists.txt,action.yml,packaging} owner/rmqconform/
  printf '#!/bin/sh\necho compiling && exit 3\n' | install /dev/stdin owner/rmqconform/scripts/build
  printf '#!/bin/sh\necho the released program\n' | install /dev/stdin "$name/bin/rmqconform"
  "${commit[@]}" init -q -b main
  "${commit[@]}" add -A
  "${commit[@]}" commit -qm Release
  "${commit[@]}" tag -a "$tag" -m Release
  "${commit[@]}" branch stable
  echo later >owner/rmqconform/later
  "${commit[@]}" add -A
  "${commit[@]}" commit -qm Later
  release=$PWD/owner/rmqconform/releases/download/$tag
  mkdir -p "$release"
  tar -czf "$release/$name.tar.gz" "$name"
  (cd "$release" && sha256sum "$name.tar.gz" >SHA256SUMS)
}

test_the_gitlab_job_takes_the_release_of_a_pinned_tag_branch_or_commit() {
  publish_release
  local ref repository=RMQCONFORM_REPOSITORY=file://$PWD/owner/rmqconform
  for ref in "$tag" stable "$(git -C owner/rmqconform rev-parse stable)" "$(git -C owner/rmqconform rev-parse --short stable)"; do
    rm -rf .rmqconform
    exits 0 gitlab_job "$repository" RMQCONFORM_REF="$ref"
    said "the released program"
  done
  exits 3 gitlab_job "$repository"
  said compiling
  exits 128 gitlab_job "$repository" RMQCONFORM_REF=v0.0.0
  said "invalid reference: v0.0.0"
}

test_the_action_takes_a_release_only_if_it_is_there_and_whole() {
  publish_release
  local action=$PWD/owner/rmqconform
  exits 0 action_step "$action" plan uses="owner/rmqconform@$tag"
  exits 0 action_step "$action" build
  exits 0 action_step "$action" judge
  said "the released program"

  rm -r runner/rmqconform-program
  echo changed | tee -a "$release"/*.tar.gz
  exits 2 action_step "$action" build
  said "does not match the SHA256SUMS"
  rm "$release"/*.tar.gz
  exits 3 action_step "$action" build
  said "so the program is compiled"
}

test_the_dockerfile_entry_point_serves_on_its_exposed_ports() {
  local isolated=(unshare --map-root-user --net) entry_point port
  "${isolated[@]}" true || skip "it needs a network namespace of its own"
  mapfile -t entry_point < <(sed -n 's/^ENTRYPOINT //p' "$project/packaging/Dockerfile" | jq -r '.[1:][]')
  exits 2 "${isolated[@]}" env -u RMQCONFORM_TOKEN "$rmqconform" "${entry_point[@]}"
  said token

  RMQCONFORM_TOKEN=secret "${isolated[@]}" "$rmqconform" "${entry_point[@]}" --topic Orders >ready &
  # shellcheck disable=SC2064 # This job's id.
  trap "kill $!" EXIT
  eventually test -s ready
  holds ready '.brokers == ["127.0.0.1:10911"]'
  for port in $(sed -n 's/^EXPOSE //p' "$project/packaging/Dockerfile" | xargs printf '%04X\n'); do
    grep -q ": 00000000:$port 00000000:0000 0A" "/proc/$!/net/tcp" || fail "nothing listens on port 0x$port"
  done
}

run_tests

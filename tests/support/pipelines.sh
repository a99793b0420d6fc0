# shellcheck shell=bash
# Runs the commands of the GitHub Action and the GitLab job as their runners would.
# shellcheck source=tests/support/packages.sh
source "$(dirname "${BASH_SOURCE[0]}")/packages.sh"

# action_step SOURCES ID [INPUT=VALUE...]
# `uses=OWNER/NAME@REF` says how the workflow names the action.
action_step() {
  local action=$1/action.yml id=$2 environment=() name expression
  local -A given=()
  for name in "${@:3}"; do
    given[inputs.${name%%=*}]=${name#*=}
  done
  local uses=${given[inputs.uses]:-}
  given[github.action_repository]=${uses%@*}
  given[github.action_ref]=${uses#*@}
  mkdir -p runner
  touch runner/{output,summary}
  while IFS='=' read -r name expression; do
    given[steps.plan.outputs.$name]=$expression
  done <runner/output
  while read -r name _ expression _; do
    environment+=("$name=${given[$expression]:-}")
  done < <(yq -r ".runs.steps[] | select(.id == \"$id\") | .env // {} | to_entries[] | .key + \" \" + .value" "$action")
  yq -er ".runs.steps[] | select(.id == \"$id\") | .run" "$action" >runner/step
  env GITHUB_SERVER_URL="file://$PWD" GITHUB_ACTION_PATH="$1" RUNNER_TEMP="$PWD/runner" GITHUB_OUTPUT="$PWD/runner/output" \
    GITHUB_STEP_SUMMARY="$PWD/runner/summary" "${environment[@]}" bash -eo pipefail runner/step
}

# gitlab_job VARIABLE=VALUE...
# The variables stand at the top of the pipeline, so the job's own variables win over them.
gitlab_job() {
  local job=$project/packaging/gitlab-ci.yml defaults
  mapfile -t defaults < <(yq -r '.[".rmqconform"].variables // {} | to_entries[] | .key + "=" + .value' "$job")
  env TMPDIR="$PWD" CI_JOB_ID=7 "$@" "${defaults[@]}" bash -eo pipefail -c "$(yq -er '.[".rmqconform"].script[]' "$job")"
}

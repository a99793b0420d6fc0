name: rmqconform
description: Judge an Apache RocketMQ client against a fake cluster that misbehaves

inputs:
  client:
    description: NAME, NAME@VERSION or NAME@PATH, such as node@. for the checkout
  driver:
    description: In place of client, the shell command that starts a driver of your own
  scenarios:
    description: Globs, files or folders, separated by white space. By default the whole catalogue
  known-failures:
    description: A list of accepted bugs, or a client's name for the built-in list
  require:
    description: Capabilities that the client must have, separated by commas
  shard:
    description: I/N, to run one share of the scenarios
  slow:
    description: '"true" adds the scenarios that wait for 30 s timers'
  time-scale:
    description: Multiplies every time limit, for a slow runner
  program:
    description: An installed rmqconform. By default it comes from the action's release, or is compiled if there is none
  artifact:
    description: The name of the uploaded reports. By default rmqconform-JOB-INDEX

outputs:
  reports:
    description: The folder with report.json, junit.xml, report.html and summary.md
    value: ${{ steps.plan.outputs.reports }}

runs:
  using: composite
  steps:
    - id: plan
      shell: bash
      # Read first, because each action that we use changes these two.
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
      run: |
        key=$("$GITHUB_ACTION_PATH/packaging/ci" key)
        reports=$(mktemp -d "$RUNNER_TEMP/rmqconform-reports.XXXXXX")
        printf '%s\n' "key=rmqconform-$key" "reports=$reports" "ref=$ACTION_REF" \
          "repository=${ACTION_REPOSITORY:+$GITHUB_SERVER_URL/$ACTION_REPOSITORY}" >>"$GITHUB_OUTPUT"

    # Restored and saved in two steps, because actions/cache alone saves nothing from a red job.
    - id: cache
      if: inputs.program == ''
      uses: actions/cache/restore@v4
      with:
        key: ${{ steps.plan.outputs.key }}
        path: ${{ runner.temp }}/rmqconform-program

    - id: build
      if: inputs.program == ''
      shell: bash
      env:
        RMQCONFORM_REPOSITORY: ${{ steps.plan.outputs.repository }}
        RMQCONFORM_REF: ${{ steps.plan.outputs.ref }}
      run: |
        "$GITHUB_ACTION_PATH/packaging/ci" build "$RUNNER_TEMP/rmqconform-program"

    - if: inputs.program == '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        key: ${{ steps.plan.outputs.key }}
        path: ${{ runner.temp }}/rmqconform-program

    - id: judge
      shell: bash
      env:
        RMQCONFORM_CLIENT: ${{ inputs.client }}
        RMQCONFORM_DRIVER: ${{ inputs.driver }}
        RMQCONFORM_SCENARIOS: ${{ inputs.scenarios }}
        RMQCONFORM_KNOWN_FAILURES: ${{ inputs.known-failures }}
        RMQCONFORM_REQUIRE: ${{ inputs.require }}
        RMQCONFORM_SHARD: ${{ inputs.shard }}
        RMQCONFORM_SLOW: ${{ inputs.slow }}
        RMQCONFORM_TIME_SCALE: ${{ inputs.time-scale }}
        RMQCONFORM_PROGRAM: ${{ inputs.program }}
        RMQCONFORM_REPORTS: ${{ steps.plan.outputs.reports }}
      run: |
        # What a client prints must not be taken for a command to the runner.
        token=$(cat /proc/sys/kernel/random/uuid)
        echo "::stop-commands::$token"
        status=0
        "$GITHUB_ACTION_PATH/packaging/ci" run "${RMQCONFORM_PROGRAM:-$RUNNER_TEMP/rmqconform-program/rmqconform}" \
          "$RMQCONFORM_REPORTS" 2>&1 || status=$?
        echo "::$token::"
        [[ ! -f $RMQCONFORM_REPORTS/summary.md ]] || cat "$RMQCONFORM_REPORTS/summary.md" >>"$GITHUB_STEP_SUMMARY"
        exit "$status"

    - if: ${{ !cancelled() && steps.plan.outcome == 'success' }}
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.artifact || format('rmqconform-{0}-{1}', github.job, strategy.job-index) }}
        path: ${{ steps.plan.outputs.reports }}

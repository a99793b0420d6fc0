# A job to extend, on an image that has git, curl and the client's toolchain. docs/ci.md lists its variables.
.rmqconform:
  cache:
    key: rmqconform
    paths: [.rmqconform/]
    when: always
  script:
    # A default under `variables` would win over a pin at the top of the user's pipeline.
    - export RMQCONFORM_REF="${RMQCONFORM_REF:-main}"
    - sources=$(mktemp -d)
    - git clone --quiet --no-checkout -- "${RMQCONFORM_REPOSITORY:?}" "$sources"
    - git -C "$sources" checkout --quiet "$RMQCONFORM_REF" --
    # GitLab caches only inside the checkout. The tag keeps this folder out of a client that is built from there.
    - mkdir -p .rmqconform
    - 'echo "Signature: 8a477f597d28d172789f06886806bc55" >.rmqconform/CACHEDIR.TAG'
    - built=$PWD/.rmqconform/$("$sources/packaging/ci" key)
    - if [ -z "${RMQCONFORM_PROGRAM:-}" ]; then "$sources/packaging/ci" build "$built"; fi
    - '"$sources/packaging/ci" run "${RMQCONFORM_PROGRAM:-$built/rmqconform}" "rmqconform-reports/$CI_JOB_ID"'
  artifacts:
    when: always
    paths: [rmqconform-reports/]
    reports:
      junit: rmqconform-reports/*/junit.xml

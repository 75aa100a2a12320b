# The merge check as a GitLab job. Set PHASELOCK_REPOSITORY to the git address of your copy of
# Phaselock, and PHASELOCK_COMMIT to a commit of it. Set PHASELOCK_PROJECT if .phaselock lies in a
# subfolder. With an image that has `phaselock` on PATH, nothing is compiled.
phaselock:
  image: rust:1.95
  needs: []
  inherit:
    default: false
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - source=$(mktemp -d)
    - git init --quiet "$source"
    - git -C "$source" fetch --quiet --depth 1 -- "${PHASELOCK_REPOSITORY:?}" "${PHASELOCK_COMMIT:?}"
    - git -C "$source" checkout --quiet FETCH_HEAD
    - cd "${PHASELOCK_PROJECT:-.}"
    - bash "$source/phaselock-cli/ci/gitlab/verify.sh" "$CI_PROJECT_DIR/phaselock.md"
  artifacts:
    when: always
    expose_as: Phaselock
    paths: [phaselock.md]

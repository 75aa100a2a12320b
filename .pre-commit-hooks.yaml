# Both hooks run the `phaselock` on PATH. docs/ci.md says how to use them.
- id: phaselock-lint
  name: phaselock lint
  description: Reports the findings that a commit adds, from the project's linters and rules.
  entry: phaselock-cli/ci/pre-commit/lint.sh
  language: script
  require_serial: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
- id: phaselock-verify
  name: phaselock verify
  description: Stops a push that the merge check would fail.
  entry: phaselock-cli/ci/pre-commit/verify.sh
  language: script
  always_run: true
  pass_filenames: false
  stages: [pre-push]
  minimum_pre_commit_version: "3.2.0"

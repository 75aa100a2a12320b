# Copy this to .github/workflows/phaselock.yml. Replace OWNER with the owner of your copy of
# Phaselock's repository, and COMMIT with a commit of it.
name: Phaselock
on:
  pull_request:
  merge_group:
permissions:
  contents: read
jobs:
  reviewed:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: OWNER/phaselock/phaselock-cli/ci/github@COMMIT

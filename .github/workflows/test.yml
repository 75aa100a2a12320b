name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  CARGO_INCREMENTAL: 0

jobs:
  # The whole check takes its linters and its browser from Debian.
  whole:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    container:
      image: rust:1.95-bookworm
      # Some tests make network namespaces, and trace system calls.
      options: --init --privileged
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2
      - run: apt-get update && apt-get install -y --no-install-recommends python3-dev python3-venv
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: rustup component add clippy rustfmt
      - run: scripts/test

  native:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    env:
      RUSTUP_TOOLCHAIN: 1.95.0
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy
      - run: cargo clippy --locked --workspace --all-targets -- -D warnings
      - run: cargo test --locked --workspace --no-fail-fast
      - run: cargo run --locked -- demo
      # The end-to-end tests play a person on a pseudo-terminal, which Python has only on Unix.
      - name: Test the gate, approvals and holds from end to end
        if: runner.os != 'Windows'
        run: |
          python3 -m venv target/tools/venv
          target/tools/venv/bin/pip install --constraint scripts/requirements.txt pytest playwright ruff
          export PHASELOCK_TEST_TOOLS=$PWD/target/tools PHASELOCK_BINARY=$PWD/target/debug/phaselock
          PATH=$PHASELOCK_TEST_TOOLS/venv/bin:$PATH pytest -q phaselock-cli/e2e/test_{gate,approval,hold}.py

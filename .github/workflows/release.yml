# A pushed tag builds every package and publishes it. A run by hand only builds.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          # On x86-64 Linux, phaselock-cli/build.rs makes the binary static.
          - { platform: Linux-x86_64, runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu, flags: "" }
          - platform: Linux-aarch64
            runner: ubuntu-24.04-arm
            target: aarch64-unknown-linux-gnu
            flags: -C target-feature=+crt-static
          - { platform: Darwin-arm64, runner: macos-15, target: aarch64-apple-darwin, flags: "" }
          - { platform: Darwin-x86_64, runner: macos-15-intel, target: x86_64-apple-darwin, flags: "" }
          - platform: Windows_NT-x86_64
            runner: windows-2025
            target: x86_64-pc-windows-msvc
            flags: -C target-feature=+crt-static
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
      RUSTFLAGS: ${{ matrix.flags }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install stable --profile minimal
      - run: cargo +stable build --release --locked --target "$TARGET"
      - run: '"target/$TARGET/release/phaselock" --version'
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: target/${{ matrix.target }}/release/phaselock${{ runner.os == 'Windows' && '.exe' || '' }}
          if-no-files-found: error

  pack:
    needs: build
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          path: target/binaries
      - name: Pack
        run: |
          python3 -m venv target/venv
          target/venv/bin/pip install --constraint scripts/requirements.txt wheel
          release=()
          if [ "$GITHUB_REF_TYPE" = tag ]; then
            release=(--tag "$GITHUB_REF_NAME" --url "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME")
          fi
          target/venv/bin/python phaselock-cli/packaging/pack.py "${release[@]}" target/packages target/binaries/*/*
      - run: sh target/packages/install.sh --from target/packages --to target/installed
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: target/packages

  publish:
    if: github.event_name == 'push'
    needs: pack
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      contents: write
      id-token: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: packages
          path: packages
      - name: Publish the files, which are also the Composer repository
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes packages/*
      - name: Publish to npm, the binaries before the package that needs them
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
        run: |
          registry=$(npm config get registry)
          npm config set "${registry#https:}:_authToken" "$NPM_TOKEN"
          for package in ./packages/phaselock-{linux,darwin,win32}-*.tgz "./packages/phaselock-${GITHUB_REF_NAME#v}.tgz"; do
            npm publish --access public "$package"
          done
      - run: mkdir dist && cp packages/*.whl dist
      - uses: pypa/gh-action-pypi-publish@release/v1

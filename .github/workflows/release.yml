# Builds every file that a user can install with no Rust. A tag such as v0.2.0 also attaches them to a
# draft release, which a maintainer then publishes. A run by hand only builds them.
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
  desktop:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { system: linux-x86_64, runner: ubuntu-24.04 }
          - { system: linux-aarch64, runner: ubuntu-24.04-arm }
          - { system: macos-x86_64, runner: macos-15-intel }
          - { system: macos-aarch64, runner: macos-15 }
          - { system: windows-x86_64, runner: windows-2025 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      # The wheel's licence files are links.
      - run: git config --global core.symlinks true
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: dtolnay/rust-toolchain@1.95.0
      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"
      - run: pip install maturin==1.17.1
      - if: runner.os == 'Linux'
        run: pip install cargo-zigbuild==0.24.1 ziglang==0.17.1
      - run: scripts/release-desktop.sh "$SYSTEM" release
        env:
          SYSTEM: ${{ matrix.system }}
      - name: Seal and open with the wheel
        run: |
          pip install --no-index release/files/*.whl
          python -c 'import wbc; d = wbc.Key.generate().device("d"); assert d.open(d.seal(b"text")) == b"text"'
      - uses: actions/upload-artifact@v7
        with:
          name: files-${{ matrix.system }}
          path: release/files
          if-no-files-found: error
      - uses: actions/upload-artifact@v7
        with:
          name: natives-${{ matrix.system }}
          path: release/natives
          if-no-files-found: error

  jar:
    needs: desktop
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          pattern: natives-*
          merge-multiple: true
          path: natives
      # The runner has JDK 17 and Maven.
      - run: mvn --batch-mode -f bindings/java -Dwbc.natives="$PWD/natives" -Dmaven.test.skip package
      - uses: actions/upload-artifact@v7
        with:
          name: files-jar
          path: bindings/java/target/wbc-*.jar
          if-no-files-found: error

  aar:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: dtolnay/rust-toolchain@1.95.0
        with:
          targets: aarch64-linux-android, armv7-linux-androideabi, x86_64-linux-android
      # The runner has an NDK in $ANDROID_NDK_HOME.
      - run: bindings/java/build-android.sh
      - uses: actions/upload-artifact@v7
        with:
          name: files-aar
          path: bindings/java/target/*.aar
          if-no-files-found: error

  npm:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: dtolnay/rust-toolchain@1.95.0
        with:
          targets: wasm32-unknown-unknown
      - run: npm ci && npm pack
        working-directory: bindings/js
      - uses: actions/upload-artifact@v7
        with:
          name: files-npm
          path: bindings/js/*.tgz
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: [desktop, jar, aar, npm]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: dtolnay/rust-toolchain@1.95.0
      - uses: actions/download-artifact@v8
        with:
          pattern: files-*
          merge-multiple: true
          path: files
      - run: scripts/release-finish.sh "${GITHUB_REF_NAME#v}" files >notes.md
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes-file notes.md files/*
        env:
          GH_TOKEN: ${{ github.token }}

name: CI

on:
  push:
    branches: [main]
  pull_request:
  # A run by hand adds the slow stages.
  workflow_dispatch:

permissions:
  contents: read

jobs:
  stages:
    runs-on: ubuntu-24.04
    outputs:
      names: ${{ steps.list.outputs.names }}
    steps:
      - uses: actions/checkout@v7
      - id: list
        run: echo "names=$(find .ci -maxdepth "$DEPTH" -type f -executable ! -name run -printf '%f\n' | jq -Rnc '[inputs]')" >>"$GITHUB_OUTPUT"
        env:
          DEPTH: ${{ github.event_name == 'workflow_dispatch' && 2 || 1 }}

  checks:
    needs: stages
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        stage: ${{ fromJSON(needs.stages.outputs.names) }}
    steps:
      - uses: actions/checkout@v7
        with:
          # `cargo install --git` cannot fetch from a shallow clone.
          fetch-depth: 0
      # The lints and the Cortex-M0+ evidence hold for one compiler, so it is pinned.
      - uses: dtolnay/rust-toolchain@1.95.0
        with:
          components: clippy, rustfmt
          targets: >-
            aarch64-unknown-linux-gnu, armv7-unknown-linux-gnueabihf, s390x-unknown-linux-gnu,
            thumbv6m-none-eabi, wasm32-unknown-unknown, wasm32-wasip1, x86_64-pc-windows-msvc,
            aarch64-apple-darwin, aarch64-linux-android, armv7-linux-androideabi, x86_64-linux-android
      - uses: mamba-org/setup-micromamba@v3
      - uses: actions/cache@v6
        with:
          path: ~/.cache/wbc-tools
          key: tools-${{ matrix.stage }}-${{ hashFiles(format('.ci/{0}', matrix.stage)) }}
      - run: .ci/run ${{ matrix.stage }}

  other-systems:
    strategy:
      fail-fast: false
      matrix:
        system: [windows-2025, macos-15]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 45
    steps:
      # The vectors and the frozen files are exact.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v7
      - uses: dtolnay/rust-toolchain@1.95.0
      - run: cargo test --locked --all-features
      - run: cargo run --locked -- demo

  minimum-rust:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: dtolnay/rust-toolchain@1.89.0
      # These need the Rust that sqlx needs.
      - run: cargo test --locked --workspace --all-features --exclude wbc-fleet --exclude wbc-gateway --exclude wbc-microbit

  aarch64-benchmarks:
    runs-on: ubuntu-24.04-arm
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - uses: dtolnay/rust-toolchain@1.95.0
      - run: cargo test --all-features
      - run: cargo run --release -- bench --json | tee bench.json
        shell: bash
      - run: cargo bench -p wbc-benches --bench '*' -- --quick
      - uses: actions/upload-artifact@v7
        with:
          name: aarch64-benchmarks
          path: |
            bench.json
            target/criterion

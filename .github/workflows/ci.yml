name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    # Naming the shell turns on pipefail, so `tee` does not hide a failed gate.
    shell: bash

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  checks:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN"
      - name: Accuracy, passes and memory
        run: benches/gate.sh | tee -a "$GITHUB_STEP_SUMMARY"
      - run: .ci/run

  timing:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN"
      - name: Time against the target branch
        # A pull request is checked out as a merge, whose first parent is that branch.
        run: benches/regress.sh HEAD^1 | tee -a "$GITHUB_STEP_SUMMARY"

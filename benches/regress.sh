#!/usr/bin/env bash
# Builds the commit REF and the working tree, and times them in turns. Further arguments go to timing-gate.
set -euo pipefail
cd "$(dirname "$0")/.."

commit=$(git rev-parse --verify "${1:?give the commit to compare with}^{commit}")
work=$PWD/target/regress
if [ ! -x "$work/$commit" ]; then
    # A build folder of its own, and new dates on the files, keep cargo from taking one tree for the other.
    rm -rf "$work/source"
    mkdir -p "$work/source"
    git archive "$commit" | tar -xm -C "$work/source"
    (cd "$work/source" && cargo build --release --locked --bin pcalab --target-dir "$work/build")
    mv "$work/build/release/pcalab" "$work/$commit"
fi
cargo build --release --locked --bin pcalab --target-dir target
cargo run --quiet --locked --package pcalab-benches --bin timing-gate -- "$work/$commit" target/release/pcalab "${@:2}"

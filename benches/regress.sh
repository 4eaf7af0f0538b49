#!/usr/bin/env bash
# Builds the commit REF and the working tree as outside solvers, and sets them side by side. Further
# arguments go to `pcalab regress`, and SPEC in the environment names other problems.
set -euo pipefail
cd "$(dirname "$0")/.."

commit=$(git rev-parse --verify "${1:?give the commit to compare with}^{commit}")
solver=crates/pcalab-cli/examples/as_solver.rs
old=$commit-$(git hash-object $solver)
work=$PWD/target/regress
if [ ! -x "$work/$old" ]; then
    # A build folder of its own, and new dates on the files, keep cargo from taking one tree for the other.
    rm -rf "$work/source"
    mkdir -p "$work/source/$(dirname $solver)"
    git archive "$commit" | tar -xm -C "$work/source"
    cp $solver "$work/source/$solver"
    (cd "$work/source" && cargo build --release --locked --example as_solver --target-dir "$work/build")
    mv "$work/build/release/examples/as_solver" "$work/$old"
fi
cargo build --release --locked --bin pcalab --example as_solver --target-dir target
cat >"$work/solvers.toml" <<END
old.command = ["./$old"]
new.command = ["../release/examples/as_solver"]
END
target/release/pcalab regress "${SPEC:-benches/timing.toml}" --solvers "$work/solvers.toml" --old old --new new "${@:2}"

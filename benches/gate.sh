#!/usr/bin/env bash
# Holds errors, passes, iterations and peak bytes to the baseline; with --accept, replaces the baseline.
set -euo pipefail
cd "$(dirname "$0")/.."

pcalab() { cargo run --quiet --locked --bin pcalab -- "$@"; }

pcalab sweep benches/gate.toml --out target/gate --fresh --quiet >/dev/null
if [ "${1-}" = --accept ]; then
    cp target/gate/results.csv benches/baseline.csv
else
    pcalab gate benches/baseline.csv target/gate
fi

set shell := ["bash", "-cu"]

# List the recipes
default:
    @"{{ just_executable() }}" --list

# Compare the backends, on a bundled sample or on FILE
[positional-arguments]
compare *arguments:
    cargo run --release -- compare "$@"

# Install the pcalab command
install:
    cargo install --locked --path crates/pcalab-cli

# Run the tests
test:
    cargo test --workspace

# Build the wheel in a fresh virtual environment, and test it
test-python:
    .ci/python

# Install the last commit by cargo and by pip, in every way, and try each
test-install:
    .ci/install

# Build the Python package into target/wheels
wheel:
    python3 -m pip wheel --no-deps --wheel-dir target/wheels crates/pcalab-py

# Search longer for a problem that a backend gets wrong
conformance cases="1000":
    CONFORMANCE_CASES={{ cases }} cargo test --workspace --test judge every_backend_conforms

# Search longer for a damaged file that causes a panic
fuzz cases="5000000":
    FUZZ_CASES={{ cases }} cargo test --workspace --test fuzz

# Format the code
format:
    cargo fmt --all

# Run clippy on all code
lint:
    cargo clippy --workspace --all-targets -- -D warnings

# Build the API reference and open it
doc:
    cargo doc --workspace --no-deps --open

# Run the benchmarks, or those whose names match FILTER
bench filter="":
    cargo bench --package pcalab-benches -- {{ filter }}

# Check errors, passes, iterations and memory against the baseline
gate:
    benches/gate.sh

# Make the present results the baseline
accept:
    benches/gate.sh --accept

# Check that the working tree is no slower than the commit REF
[positional-arguments]
regress ref *arguments:
    benches/regress.sh "$@"

# Time each step of the cost model, and print the constants that fit best
[positional-arguments]
refit-costs *arguments:
    cargo run --release --package pcalab-benches --bin refit-costs -- "$@"

# Run one experiment into reports/
[positional-arguments]
report name *arguments:
    cargo run --release --package pcalab-experiments --bin "$1" -- "${@:2}"

# Run every experiment
[positional-arguments]
reports *arguments:
    for source in experiments/src/bin/*; do "{{ just_executable() }}" report "$(basename "$source" .rs)" "$@" || exit; done

# Add t-SNE, UMAP, autoencoders and others to the experiment when-pca-fails
outside:
    experiments/outside/run

# Race other libraries, into reports/peers
[positional-arguments]
peers *arguments:
    benches/run peers "$@"

# Hold auto to the tolerance on 10,000 hard problems, against NumPy's SVD
[positional-arguments]
contract *arguments:
    benches/run contract "$@"

# See which libraries get the right answer, into reports/audit
[positional-arguments]
audit *arguments:
    benches/run audit "$@"

# Run the calls that `advise --for` prints, and count how often it is right
[positional-arguments]
audit-advice *arguments:
    benches/run audit.advice "$@"

# Run everything that CI runs
ci:
    .ci/run

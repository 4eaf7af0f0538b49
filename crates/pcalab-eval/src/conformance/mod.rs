//! The properties that every backend must have, tried on seeded random problems in both precisions.
//!
//! The properties come from the backend's [`Family`], and the bounds from its declared
//! [`Accuracy`](pcalab::Accuracy). Its [`Abilities`](pcalab::Abilities) are tested both ways: it must solve
//! each kind of problem that it declares, and refuse each that it does not. A failure is shrunk to a
//! small problem.
//!
//! ```
//! use pcalab_eval::conformance;
//! conformance::check(&pcalab::backends::Svd, 4)?;
//! # Ok::<(), conformance::Failure>(())
//! ```

mod bounds;
mod classical;
mod declarations;
mod families;
mod forms;
mod problem;
mod variation;

use std::fmt;

use pcalab::{Backend, Family, Precision};
use proptest::test_runner::{Config, RngAlgorithm, TestCaseError, TestRng, TestRunner};

use self::problem::TestProblem;
use self::variation::Variation;

/// A variation or a declaration gets one case for every so many that a plain property gets.
const PLAIN_CASES_FOR_A_VARIED_ONE: u32 = 16;
/// However few cases are asked for, each of those gets this many.
const FEWEST_VARIED_CASES: u32 = 2;

/// A property that a backend lacks.
#[derive(Clone, Debug)]
pub struct Failure {
    /// The backend's name.
    pub backend: &'static str,
    /// The property's name.
    pub property: &'static str,
    /// What went wrong, and on which problem.
    pub detail: String,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` fails \"{}\": {}", self.backend, self.property, self.detail)
    }
}

impl std::error::Error for Failure {}

/// What went wrong, if anything.
type Checked<T = ()> = Result<T, Box<dyn std::error::Error>>;

type Property = fn(&dyn Backend, &TestProblem) -> Checked;

fn require(holds: bool, fault: impl FnOnce() -> String) -> Checked {
    if holds { Ok(()) } else { Err(fault().into()) }
}

/// What is asked of the backends of one family.
struct Suite {
    /// The properties of plain problems.
    properties: &'static [(&'static str, Property)],
    /// The property of a problem with a variation that the backend has declared.
    solves_variation: Property,
    tiny_sizes: Property,
}

impl Suite {
    fn of(family: Family) -> Self {
        match family {
            Family::Classical => Self {
                properties: &classical::ALL,
                solves_variation: classical::solves_variation,
                tiny_sizes: classical::tiny_sizes,
            },
            Family::Kernel => Self {
                properties: &families::KERNEL,
                solves_variation: families::solves_kernel_variation,
                tiny_sizes: families::tiny_sizes,
            },
            Family::Robust => Self {
                properties: &families::ROBUST,
                solves_variation: families::solves_robust_variation,
                tiny_sizes: families::tiny_sizes,
            },
        }
    }
}

/// Tries properties of one backend on a seeded series of problems in one precision.
struct Search<'a> {
    backend: &'a dyn Backend,
    precision: Precision,
    random: TestRng,
}

impl Search<'_> {
    fn run(
        &mut self,
        name: &'static str,
        cases: u32,
        property: impl Fn(&dyn Backend, &TestProblem) -> Checked,
    ) -> Result<(), Failure> {
        let config =
            Config { cases, failure_persistence: None, max_shrink_iters: 200, ..Config::default() };
        let mut runner = TestRunner::new_with_rng(config, self.random.clone());
        let test = |problem| {
            property(self.backend, &problem).map_err(|fault| TestCaseError::fail(fault.to_string()))
        };
        let outcome = runner.run(&TestProblem::strategy(self.precision), test);
        self.random = runner.new_rng();
        outcome.map_err(|error| self.failure(name, error.to_string()))
    }

    fn failure(&self, property: &'static str, detail: String) -> Failure {
        Failure { backend: self.backend.describe().name, property, detail }
    }
}

/// In each precision, tries each property on `cases` plain problems; then every size from 0 to 3; and
/// then, on fewer problems, each option, each form of data and each of the backend's declarations.
pub fn check(backend: &dyn Backend, cases: u32) -> Result<(), Failure> {
    let suite = Suite::of(backend.describe().family);
    let varied_cases = (cases / PLAIN_CASES_FOR_A_VARIED_ONE).max(FEWEST_VARIED_CASES);
    for precision in [Precision::F64, Precision::F32] {
        let random = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
        let mut search = Search { backend, precision, random };
        for &(name, property) in suite.properties {
            search.run(name, cases, property)?;
        }
        for problem in TestProblem::tiny(precision) {
            (suite.tiny_sizes)(backend, &problem).map_err(|fault| {
                search.failure("sizes 0 to 3", format!("{fault}, for {problem:?}"))
            })?;
        }
        for (name, variation) in Variation::ALL {
            search.run(name, varied_cases, |backend, problem| {
                check_variation(backend, problem, variation, &suite)
            })?;
        }
        for (name, property) in declarations::ALL {
            search.run(name, varied_cases, property)?;
        }
    }
    Ok(())
}

/// The backend solves the `problem` under a `variation` that it declares, and refuses it under any other.
fn check_variation(
    backend: &dyn Backend,
    problem: &TestProblem,
    variation: Variation,
    suite: &Suite,
) -> Checked {
    let abilities = backend.abilities();
    let variation = variation.combined(abilities, problem.seed);
    let property = if variation.is_declared(abilities) {
        suite.solves_variation
    } else {
        declarations::refuses
    };
    property(backend, &TestProblem { variation, ..*problem })
        .map_err(|fault| format!("{fault}, for {variation:?}").into())
}

//! The properties that every backend must have, tried on seeded random problems in both precisions.
//!
//! The properties come from the backend's [`Family`], and the bounds from its declared [`Accuracy`](pcalab::Accuracy). A failure is shrunk
//! to a small problem.
//!
//! ```
//! use pcalab_eval::conformance;
//! conformance::check(&pcalab::backends::Svd, 4)?;
//! # Ok::<(), conformance::Failure>(())
//! ```

mod bounds;
mod classical;
mod families;
mod problem;

use std::fmt;

use pcalab::{Backend, Family, Precision};
use proptest::test_runner::{Config, RngAlgorithm, TestCaseError, TestRng, TestRunner};

use self::problem::Problem;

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

type Property = fn(&dyn Backend, &Problem) -> Checked;

fn require(holds: bool, fault: impl FnOnce() -> String) -> Checked {
    if holds { Ok(()) } else { Err(fault().into()) }
}

/// Tries each property on `cases` problems in each precision, then every size from 0 to 3.
pub fn check(backend: &dyn Backend, cases: u32) -> Result<(), Failure> {
    let failure = |property, detail| Failure { backend: backend.describe().name, property, detail };
    let (properties, tiny_sizes): (&[_], Property) = match backend.describe().family {
        Family::Kernel => (&families::KERNEL, families::tiny_sizes),
        Family::Robust => (&families::ROBUST, families::tiny_sizes),
        _ => (&classical::ALL, classical::tiny_sizes),
    };
    for precision in [Precision::F64, Precision::F32] {
        let config =
            Config { cases, failure_persistence: None, max_shrink_iters: 200, ..Config::default() };
        let mut random = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
        for &(name, property) in properties {
            let mut runner = TestRunner::new_with_rng(config.clone(), random);
            let test = |problem| {
                property(backend, &problem).map_err(|fault| TestCaseError::fail(fault.to_string()))
            };
            runner
                .run(&Problem::strategy(precision), test)
                .map_err(|error| failure(name, error.to_string()))?;
            random = runner.new_rng();
        }
        for problem in Problem::tiny(precision) {
            tiny_sizes(backend, &problem)
                .map_err(|fault| failure("sizes 0 to 3", format!("{fault}, for {problem:?}")))?;
        }
    }
    Ok(())
}

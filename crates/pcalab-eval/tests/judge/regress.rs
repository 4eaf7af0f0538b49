//! The paired test, on a randomized solver whose clock is made up, so that nothing here is timed.

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use pcalab::backends::Randomized;
use pcalab::{Family, Mat, Pca, Source};
use pcalab_data::{Output, ReadOptions, Table};
use pcalab_eval::Solver;
use pcalab_eval::regress::{Finding, Regress};
use pcalab_eval::solver::{Program, Provenance, Usage};
use pcalab_eval::sweep::Roster;
use pcalab_linalg::random::Random;
use serde_json::{Value, json};

const GENERATED: &str =
    "k = 3\nrepeats = 1\n[[data]]\ngenerator = 'spectrum'\nshape = '60x30'\ncondition = 5";
const SAMPLE: &str = "k = 3\nrepeats = 1\n[[data]]\nsample = 'wine'\nstandardize = true";
const MIXED: &str = "k = 3\nrepeats = 1\n[[data]]\nsample = 'wine'\ncategorical = 'cultivar'";

#[derive(Clone, Copy)]
struct Sketch {
    iterations: usize,
    /// It pays no heed to the seed of the request.
    seed: u64,
    /// Whether each run has another seed.
    is_restless: bool,
    /// Its time, before noise of 10%.
    seconds: f64,
}

static RUNS: AtomicU64 = AtomicU64::new(0);

const OLD: Sketch = Sketch { iterations: 3, seed: 0, is_restless: false, seconds: 1.0 };

impl Program for Sketch {
    fn run(&self, folder: &Path, _: usize, _: f64) -> Result<Usage, String> {
        if self.iterations == 0 {
            return Err("it cannot count so low".into());
        }
        let request: Value =
            serde_json::from_slice(&std::fs::read(folder.join("request.json")).unwrap()).unwrap();
        let table = Table::read(folder.join("data.npy"), &ReadOptions::default()).unwrap();
        let seed = if self.is_restless { RUNS.fetch_add(1, Relaxed) } else { self.seed };
        let backend = Randomized { iterations: self.iterations, oversampling: 2 };
        let model =
            Pca::new().components(3).seed(seed).fit_source(&backend, table.source()).unwrap();
        let variances = Mat::from_fn(3, 1, |i, _| model.explained_variance()[i]);
        for (name, values) in
            [("components", model.components().unwrap()), ("variances", variances.as_ref())]
        {
            let output = Output { labels: &[], names: &[], values: Source::F64(values) };
            output.save(&folder.join(name).with_extension("npy")).unwrap();
        }
        let noise = Random::new(1000 * self.seed + request["seed"].as_u64().unwrap()).sample();
        let account = json!({ "seconds": self.seconds * (0.1 * noise).exp() });
        std::fs::write(folder.join("result.json"), account.to_string()).unwrap();
        Ok(Usage::default())
    }
}

fn findings(spec: &str, old: Sketch, new: Sketch) -> pcalab_data::Result<Vec<Finding>> {
    let solver = |name, sketch| Solver::new(name, Family::Classical, sketch, Provenance::default());
    let roster = Roster::with_solvers(vec![solver("old", old)?, solver("new", new)?]);
    let mut verdict = Regress::new("old", "new").run_text(spec, "spec.toml".as_ref(), &roster)?;
    let case = verdict.cases.remove(0);
    assert_eq!(verdict.passed, !case.is_regression());
    Ok(case.findings)
}

#[test]
fn another_seed_alone_raises_no_alarm() {
    for spec in [GENERATED, SAMPLE, MIXED] {
        for seed in 1..4 {
            assert_eq!(findings(spec, OLD, Sketch { seed, ..OLD }).unwrap(), []);
        }
    }
}

#[test]
fn a_side_that_draws_its_own_seeds_is_not_judged_by_its_worst_run() {
    let spec = GENERATED.replace("repeats = 1", "repeats = 8");
    assert_eq!(findings(&spec, OLD, Sketch { seed: 1, is_restless: true, ..OLD }).unwrap(), []);
}

#[test]
fn a_slowdown_a_loss_of_accuracy_and_a_failure_are_each_found() {
    let new = Sketch { seed: 1, ..OLD };
    let cases = [
        (Sketch { seconds: 1.2, ..new }, vec![Finding::Slower]),
        (
            Sketch { iterations: 1, seconds: 0.5, ..new },
            vec![Finding::LessAccurate, Finding::Faster],
        ),
        (Sketch { iterations: 9, ..new }, vec![Finding::MoreAccurate]),
        (Sketch { iterations: 0, ..new }, vec![Finding::Failed]),
    ];
    for (new, expected) in cases {
        assert_eq!(findings(GENERATED, OLD, new).unwrap(), expected);
    }
}

#[test]
fn a_test_that_could_not_fail_is_an_error() {
    let broken = findings(GENERATED, Sketch { iterations: 0, ..OLD }, OLD).unwrap_err();
    assert!(broken.to_string().contains("no answer to compare with"), "{broken}");
    let uneven = format!("backends = ['old', {{ name = 'new', steps = [1, 2] }}]\n{GENERATED}");
    assert!(findings(&uneven, OLD, OLD).unwrap_err().to_string().contains("cannot be paired"));
    let unlike = format!("backends = ['old', {{ name = 'new', family = 'kernel' }}]\n{GENERATED}");
    assert!(findings(&unlike, OLD, OLD).unwrap_err().to_string().contains("different problems"));
}

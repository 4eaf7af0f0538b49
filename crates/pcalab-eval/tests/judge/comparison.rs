//! Statuses, skipping and the recommendation.

use pcalab::backends::{Auto, Covariance, Krylov, Randomized};
use pcalab::{Error, Pca, Source};
use pcalab_data::{Planted, Spectrum};
use pcalab_eval::{Compare, Comparison, Status};

use super::*;

fn run(
    compare: &Compare,
    planted: &Planted,
    backends: Vec<Box<dyn Backend>>,
) -> Result<Comparison> {
    compare.run(Source::F64(planted.data.as_ref()), backends, &|_| ())
}

fn statuses(comparison: &Comparison) -> Vec<Status> {
    comparison.entries.iter().map(|entry| entry.status).collect()
}

fn flat() -> Planted {
    Planted::new(200, 120, &Spectrum::Linear.variances(120, 2.0), 0).unwrap()
}

#[test]
fn each_outcome_is_a_row_and_only_a_right_one_is_recommended() {
    let planted = flat();
    let mut compare = Compare::new(Pca::new());
    compare.reference = Some((&planted).into());
    let backends: Vec<Box<dyn Backend>> = vec![
        Box::new(Tampered(|_, _| panic!("a bug in the backend"))),
        Box::new(Tampered(|found, _| found.values[0] = f64::NAN)),
        Box::new(Randomized::default()),
        Box::new(Krylov { iterations: 1, ..Krylov::default() }),
        Box::new(Svd),
    ];
    let comparison = run(&compare, &planted, backends).unwrap();
    assert_eq!(
        statuses(&comparison),
        [Status::Failed, Status::Failed, Status::Inaccurate, Status::NotConverged, Status::Ok]
    );
    assert!(comparison.recommendation().starts_with("Use `svd`"));
    assert_eq!(comparison.reference, Some("the planted answer"));
    assert_eq!(comparison.entries[2].settings, "iterations=7 oversampling=10");
    assert!(comparison.measured().all(|(_, measured)| measured.timing.runs() >= 2));
}

#[test]
fn covariance_loses_small_components_and_auto_does_not() {
    let planted = Planted::new(100, 30, &Spectrum::Geometric.variances(30, 1e7), 0).unwrap();
    let comparison = run(
        &Compare::new(Pca::new().components(30)),
        &planted,
        vec![Box::new(Covariance), Box::new(Auto)],
    )
    .unwrap();
    assert_eq!(statuses(&comparison), [Status::Inaccurate, Status::Ok]);
    assert_eq!(comparison.entries[1].title(), "auto (covariance)");
}

#[test]
fn a_backend_over_a_limit_is_skipped_with_its_reason() {
    let mut hurried = Compare::new(Pca::new());
    hurried.time_limit = Some(1e-9);
    for (compare, reason) in
        [(hurried, "time limit"), (Compare::new(Pca::new().memory(1000)), "memory limit")]
    {
        let comparison = run(&compare, &flat(), vec![Box::new(Svd)]).unwrap();
        assert_eq!(statuses(&comparison), [Status::Skipped]);
        assert!(
            comparison.entries[0].reason.contains(reason) && comparison.recommended().is_none()
        );
    }
}

#[test]
fn bad_data_is_an_error_and_not_a_table_of_failures() {
    let mut planted = flat();
    planted.data[(7, 3)] = f64::NAN;
    let outcome = run(&Compare::new(Pca::new()), &planted, vec![Box::new(Svd)]);
    assert!(matches!(outcome, Err(Error::NotFinite { row: 7, column: 3, .. })));
}

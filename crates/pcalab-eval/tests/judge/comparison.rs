//! Statuses, skipping and the recommendation.

use std::sync::atomic::{AtomicUsize, Ordering};

use pcalab::backends::{Auto, Covariance, Krylov, Randomized};
use pcalab::{Error, Mat, Pca, Samples, Source};
use pcalab_data::{Planted, Spectrum};
use pcalab_eval::{Answer, Compare, Comparison, Outside, Status};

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

#[test]
fn an_outside_solver_is_graded_by_its_worst_run_and_in_its_own_order() {
    let planted = Planted::new(30, 6, &[9.0, 7.0, 5.0, 3.0], 0).unwrap();
    let solver = |places_of_call: fn(usize) -> [usize; 3]| -> Box<dyn Backend> {
        let truth = planted.clone();
        let calls = AtomicUsize::new(0);
        Box::new(Outside::new("mine", move |_: Source<'_>, _| {
            let places = places_of_call(calls.fetch_add(1, Ordering::Relaxed));
            let components = Mat::from_fn(3, 6, |i, j| truth.axes[(j, places[i])]);
            let variances = places.map(|place| truth.variances[place]).into();
            Ok(Answer { components, variances, seconds: 1e-3 })
        }))
    };
    let solvers =
        vec![solver(|_| [0, 1, 2]), solver(|call| [0, 1, 2 + call % 2]), solver(|_| [2, 1, 0])];
    let mut compare = Compare::new(Pca::new().components(3));
    compare.repeats = Some(25);
    let comparison = run(&compare, &planted, solvers).unwrap();
    assert_eq!(statuses(&comparison), [Status::Ok, Status::Inaccurate, Status::Inaccurate]);
    let rows = comparison.results("");
    assert_eq!([0, 1, 2].map(|row| rows[row].failed_runs), [Some(0), Some(12), Some(25)]);
    assert!(
        rows[1].reason.contains("skips the true PC3") && rows[1].reason.contains("12 of 25 runs")
    );
    assert!(rows[2].reason.contains("not in descending order"));
}

#[test]
fn an_outside_solver_is_skipped_where_it_could_not_be_told_the_problem() {
    let planted = flat();
    let rows = Source::F64(planted.data.as_ref());
    let weights: Vec<f64> = (1..=200).map(f64::from).collect();
    let problems =
        [(Pca::new().center(false), rows.into()), (Pca::new(), Samples::weighted(rows, &weights))];
    for (pca, samples) in problems {
        let solver = Outside::new("mine", |_: Source<'_>, _| Err("it was run".to_string()));
        let comparison = Compare::new(pca).run(samples, vec![Box::new(solver)], &|_| ()).unwrap();
        assert_eq!(statuses(&comparison), [Status::Skipped]);
    }
}

#[test]
fn bad_weights_are_an_error_and_not_a_table_of_failures() {
    let planted = flat();
    let mut weights = vec![1.0; 200];
    weights[9] = -1.0;
    let samples = Samples::weighted(Source::F64(planted.data.as_ref()), &weights);
    let outcome = Compare::new(Pca::new()).run(samples, vec![Box::new(Svd)], &|_| ());
    assert!(matches!(outcome, Err(Error::Weight { row: 9, .. })));
}

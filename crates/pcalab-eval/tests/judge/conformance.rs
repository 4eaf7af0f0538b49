//! Every registered backend passes the suite, and broken ones do not.

use pcalab::backends::registry;
use pcalab::{Access, Accuracy, Mat, Pca};
use pcalab_eval::conformance::check;
use rayon::prelude::*;

use super::*;

#[test]
fn every_backend_conforms() {
    let failures: Vec<String> = registry()
        .par_iter()
        .filter_map(|backend| Some(check(&**backend, cases()).err()?.to_string()))
        .collect();
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
fn a_wrapper_that_changes_nothing_conforms() {
    check(&Tampered(|_, _| ()), 8).unwrap();
}

#[test]
fn a_wrong_divisor_fails() {
    let by_n = Tampered(|found, data| {
        let rows = data.shape().0 as f64;
        found.values.iter_mut().for_each(|value| *value *= (rows - 1.0) / rows);
    });
    assert!(check(&by_n, 8).is_err());
}

#[test]
fn swapped_or_slightly_turned_axes_fail() {
    assert!(check(&Tampered(|found, _| turn(found, (0, 1), 90.0)), 8).is_err());
    assert!(check(&Tampered(|found, _| turn(found, (0, 1), 1e-4)), 8).is_err());
}

#[test]
fn axes_that_are_not_unit_vectors_fail() {
    assert!(check(&Tampered(|found, _| found.axes *= 1.0 + 1e-6), 8).is_err());
}

/// Another backend's work under another declaration.
struct Declared(Accuracy, Access, fn(Data<'_>, &Request) -> Result<Decomposition>);

impl Backend for Declared {
    fn describe(&self) -> Description {
        Description { name: "declared", accuracy: self.0, access: self.1, ..Svd.describe() }
    }

    fn cost(&self, job: &Job) -> Cost {
        Svd.cost(job)
    }

    fn decompose(&self, data: Data<'_>, request: &Request) -> Result<Decomposition> {
        self.2(data, request)
    }
}

/// A backend is handed centred data, so this one moves it off centre by `OFFSET` first.
fn without_centring<const OFFSET: u8>(data: Data<'_>, request: &Request) -> Result<Decomposition> {
    let (rows, columns) = data.shape();
    let entry = data.entries()?;
    let copy = Mat::from_fn(rows, columns, |i, j| entry(i, j) + f64::from(OFFSET));
    let model = Pca::new().center(false).components(request.count).fit(&copy)?;
    let values = model.singular_values().iter().map(|value| value * value).collect();
    Ok(Decomposition::stable(
        values,
        model.components().unwrap().transpose().to_owned(),
        data.precision(),
    ))
}

#[test]
fn no_centring_fails_whatever_accuracy_is_declared() {
    use Accuracy::*;
    check(&Declared(Stable, Access::Dense, without_centring::<0>), 8).unwrap();
    for accuracy in [Stable, SquaredCondition, ToTolerance, Approximate, Unverified] {
        assert!(check(&Declared(accuracy, Access::Dense, without_centring::<1>), 8).is_err());
    }
}

#[test]
fn claiming_too_much_fails() {
    let squared =
        |data: Data<'_>, request: &Request| pcalab::backends::Covariance.decompose(data, request);
    assert!(check(&Declared(Accuracy::Stable, Access::Passes, squared), 64).is_err());
    assert!(check(&Declared(Accuracy::Stable, Access::Passes, without_centring::<0>), 8).is_err());
}

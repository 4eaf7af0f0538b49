//! Every built-in backend passes the suite, and each broken one fails the property that it breaks.

use pcalab::backends::{Auto, Covariance, Ppca, registry};
use pcalab::{Abilities, Access, Accuracy, Error, Mat, Pca, Precision, Tolerance};
use pcalab_eval::conformance::check;
use rayon::prelude::*;

use super::*;

#[test]
fn every_backend_conforms() {
    let mut backends = registry();
    backends.push(Box::new(Ppca::default()));
    let failures: Vec<String> = backends
        .par_iter()
        .filter_map(|backend| Some(check(&**backend, cases()).err()?.to_string()))
        .collect();
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

/// Asserts that `backend` first fails `property`, with a detail that mentions the `symptom`.
#[track_caller]
fn assert_fails(backend: &dyn Backend, property: &str, symptom: &str) {
    let failure = check(backend, 8).unwrap_err();
    assert_eq!(failure.property, property, "{failure}");
    assert!(failure.detail.contains(symptom), "{failure}");
}

#[test]
fn a_wrapper_that_changes_nothing_conforms() {
    check(&Tampered(|_, _| ()), 8).unwrap();
}

#[test]
fn a_wrong_divisor_fails() {
    let by_n = Tampered(|found, data| {
        let rows = data.shape().0 as f64;
        for value in &mut found.values {
            *value *= (rows - 1.0) / rows;
        }
    });
    assert_fails(&by_n, "agrees with svd", "out of bounds");
}

#[test]
fn swapped_or_slightly_turned_axes_fail() {
    assert_fails(
        &Tampered(|found, _| turn(found, (0, 1), 90.0)),
        "agrees with svd",
        "out of bounds",
    );
    assert_fails(
        &Tampered(|found, _| turn(found, (0, 1), 1e-4)),
        "agrees with svd",
        "out of bounds",
    );
}

#[test]
fn axes_that_are_not_unit_vectors_fail() {
    assert_fails(&Tampered(|found, _| found.axes *= 1.0 + 1e-6), "agrees with svd", "orthonormal");
}

/// A method under a declaration that need not be true of it.
struct Declared {
    accuracy: Accuracy,
    access: Access,
    /// Changes the abilities that follow from the access.
    amend: fn(&mut Abilities),
    method: fn(Data<'_>, &Request) -> Result<Decomposition>,
}

/// `svd`, honestly declared.
const HONEST: Declared = Declared {
    accuracy: Accuracy::Stable,
    access: Access::Passes,
    amend: |_| (),
    method: |data, request| Svd.decompose(data, request),
};

impl Backend for Declared {
    fn describe(&self) -> Description {
        Description {
            name: "declared",
            accuracy: self.accuracy,
            access: self.access,
            ..Svd.describe()
        }
    }

    fn abilities(&self) -> Abilities {
        let mut abilities = Abilities::of(self.describe());
        (self.amend)(&mut abilities);
        abilities
    }

    fn cost(&self, job: &Job) -> Cost {
        Svd.cost(job)
    }

    fn decompose(&self, data: Data<'_>, request: &Request) -> Result<Decomposition> {
        (self.method)(data, request)
    }
}

/// The pairs of a `copy` of A, which is centred once more if `center`.
fn of_copy(
    copy: &Mat<f64>,
    center: bool,
    data: Data<'_>,
    request: &Request,
) -> Result<Decomposition> {
    let model = Pca::new().center(center).components(request.count).fit(copy)?;
    let values = model.singular_values().iter().map(|value| value * value).collect();
    let axes = model.components().unwrap().transpose().to_owned();
    Ok(Decomposition::stable(values, axes, data.precision()))
}

/// A backend is handed centred data, so this one moves it off centre by `OFFSET` first.
fn without_centring<const OFFSET: u8>(data: Data<'_>, request: &Request) -> Result<Decomposition> {
    let (rows, columns) = data.shape();
    let entry = data.entries()?;
    let copy = Mat::from_fn(rows, columns, |i, j| entry(i, j) + f64::from(OFFSET));
    of_copy(&copy, false, data, request)
}

fn always_centring(data: Data<'_>, request: &Request) -> Result<Decomposition> {
    let (rows, columns) = data.shape();
    of_copy(&Mat::from_fn(rows, columns, data.entries()?), true, data, request)
}

#[test]
fn no_centring_fails_whatever_accuracy_is_declared() {
    use Accuracy::*;
    let copying = Declared { access: Access::Dense, method: without_centring::<0>, ..HONEST };
    check(&copying, 8).unwrap();
    for accuracy in [Stable, SquaredCondition] {
        let off_centre = Declared { accuracy, method: without_centring::<1>, ..copying };
        assert_fails(&off_centre, "agrees with svd", "miss the tolerance");
    }
    // These may plead that they fell short, so it takes an easy problem to catch them.
    for accuracy in [ToTolerance, Approximate, Unverified] {
        let off_centre = Declared { accuracy, method: without_centring::<1>, ..copying };
        let failure = check(&off_centre, 8).unwrap_err();
        assert!(failure.detail.contains("miss the tolerance"), "{failure}");
    }
}

#[test]
fn claiming_too_much_accuracy_fails() {
    let squared =
        Declared { method: |data, request| Covariance.decompose(data, request), ..HONEST };
    assert_fails(&squared, "agrees with svd", "out of bounds");
}

#[test]
fn passes_may_neither_copy_the_data_nor_need_its_rows() {
    let copying = Declared { method: without_centring::<0>, ..HONEST };
    assert_fails(&copying, "agrees with svd", "without declaring dense access");
    let method = |data: Data<'_>, request: &Request| {
        data.samples()?;
        Svd.decompose(data, request)
    };
    assert_fails(&Declared { method, ..HONEST }, "fits a stream", "all the rows in memory");
    check(&Declared { method, amend: |abilities| abilities.streams = false, ..HONEST }, 2).unwrap();
}

#[test]
fn an_option_that_is_declared_must_be_honoured() {
    let centring = Declared { access: Access::Dense, method: always_centring, ..HONEST };
    assert_fails(&centring, "fits without centring", "miss the tolerance");
    // The weighted rows of A do not add up to zero, so centring them again is wrong too.
    let centring = Declared { amend: |abilities| abilities.uncentred = false, ..centring };
    assert_fails(&centring, "weights the rows", "miss the tolerance");
    let amend = |abilities: &mut Abilities| {
        abilities.uncentred = false;
        abilities.weights = false;
    };
    check(&Declared { amend, ..centring }, 2).unwrap();

    let spoils_standardised = Tampered(|found, data| {
        if data.preprocessing().standardize {
            found.values[0] *= 1.01;
        }
    });
    assert_fails(&spoils_standardised, "standardises", "out of bounds");
}

#[test]
fn a_part_of_the_model_that_is_declared_must_be_there() {
    let declares = |amend| Declared { amend, ..HONEST };
    let property = "gives the model that it declares";
    assert_fails(&declares(|abilities| abilities.splits_cells = true), property, "splits_cells");
    assert_fails(&declares(|abilities| abilities.flags_rows = true), property, "flags_rows");
    let property = "treats missing values as it declares";
    assert_fails(&declares(|abilities| abilities.missing_values = true), property, "NaN");
}

#[test]
fn a_backend_that_hands_on_to_auto_keeps_its_own_name() {
    check(&Declared { method: |data, request| Auto.decompose(data, request), ..HONEST }, 2)
        .unwrap();
}

/// Calls each of the operators of A and of Aᵀ, and fails unless they are all those of one matrix.
/// The suite then holds that matrix to the right answer, on each kind of input.
fn by_every_operator(data: Data<'_>, request: &Request) -> Result<Decomposition> {
    let exact = data.in_f64();
    let columns = exact.shape().1;
    let whole = exact.times(Mat::identity(columns, columns).as_ref())?;
    // Each product is a sum of terms no larger than this, each of them rounded.
    let rounding = Tolerance::rounding(Precision::F64) * exact.total()?.max(1.0);
    let agree = |operator: &str, found: Mat<f64>, expected: Mat<f64>| {
        if found.shape() == expected.shape() && (found - expected).norm_max() <= rounding {
            return Ok(());
        }
        Err(Error::Backend { backend: "declared", reason: format!("`{operator}` is wrong") })
    };
    agree("total", Mat::full(1, 1, exact.total()?), Mat::full(1, 1, whole.squared_norm_l2()))?;
    for (side, matrix) in [(exact, whole.as_ref()), (exact.transposed(), whole.transpose())] {
        let length = matrix.ncols();
        let vectors =
            Mat::from_fn(length, 2, |i, j| ((i + 3 * j) as f64).cos() / (length as f64).sqrt());
        let image = matrix * &vectors;
        let gram = matrix.transpose() * matrix;
        let square = |factor: Mat<f64>| factor.transpose() * &factor;
        let lower =
            |matrix: &Mat<f64>| Mat::from_fn(length, length, |i, j| matrix[(i.max(j), i.min(j))]);
        agree("times", side.times(vectors.as_ref())?, image.clone())?;
        agree("gram_times", side.gram_times(vectors.as_ref())?, &gram * &vectors)?;
        agree("gram", lower(&side.gram()?.matrix), gram.clone())?;
        agree("triangle", square(side.triangle(None)?), gram)?;
        agree(
            "triangle of a product",
            square(side.triangle(Some(vectors.as_ref()))?),
            square(image),
        )?;
    }
    Svd.decompose(data, request)
}

#[test]
fn every_operator_works_on_every_kind_of_input() {
    let amend = |abilities: &mut Abilities| abilities.operators = true;
    check(&Declared { amend, method: by_every_operator, ..HONEST }, 2).unwrap();
}

//! The conventions that complete the eigenpairs of AᵀA: rank, sign, divisor, ratios and noise.

use crate::backend::Miss;
use crate::model::{Eigenvalues, Projection};
use crate::signs::orient;
use crate::{
    Accuracy, Alternative, Completion, Data, Decomposition, Description, Encoder, Note, NoteKind,
    Remedy, Request, Result, Tolerance,
};

/// Applies the conventions to the pairs that were `found` by the backend described in `about`.
pub(super) fn complete(
    found: &mut Decomposition,
    data: Data<'_>,
    request: &Request,
    about: Description,
) -> Result<Completion> {
    let tolerance = request.tolerance;
    let count = found.axes.ncols();
    allow_for_sketch(found, data.dropped()?, tolerance);
    warn_of_squaring(found, tolerance, about.name, data);
    let must_measure_noise = about.accuracy == Accuracy::Stable
        && !request.options.is_noiseless
        && subtraction_loses_noise(found, data, tolerance)?;
    let rank = zero_rounding_noise(found, data)?;
    allow_for_centring(found, rank, data.centring_error(), tolerance);
    orient(found.axes.as_mut(), data.entry_precision());

    let eigenvalues = Eigenvalues {
        values: &found.values,
        total: data.total()?,
        dimensions: data.sample_count().min(data.shape().1),
        census: data.census(),
        ddof: data.preprocessing().ddof,
        unit: data.unit()?,
    };
    let mut variances = eigenvalues.variances(count, rank)?;
    if count >= data.largest_rank() {
        // Centring takes away one dimension, so n − 1 components leave out exactly nothing.
        variances.noise = 0.0;
    } else if must_measure_noise
        && rank == count
        && let Some(outside) = data.squares_outside(found.axes.as_ref())?
    {
        variances.noise = eigenvalues.mean_variance(outside + data.dropped()?, count);
    }
    Ok(Completion::new(Encoder::new(data.scaling()?), Projection::Plain, variances))
}

/// Widens the residuals by what a sketch `dropped`: AᵀA exceeds what was solved by a positive
/// semidefinite matrix of that trace.
fn allow_for_sketch(found: &mut Decomposition, dropped: f64, tolerance: Tolerance) {
    if dropped == 0.0 {
        return;
    }
    found.values.truncate(found.axes.ncols());
    let residuals = found.residuals.get_or_insert_default();
    for residual in residuals.iter_mut() {
        *residual += dropped;
    }
    found.shortfall = Miss::first(&found.values, residuals, tolerance).map(|miss| {
        let text = format!(
            "{miss} at most; that bound is the variance dropped on the way, \
             and the true error is often far smaller"
        );
        Note::new(NoteKind::MissedTolerance, text)
    });
}

/// Notes the first variance that is too small for a method that squares the data.
fn warn_of_squaring(
    found: &mut Decomposition,
    tolerance: Tolerance,
    backend: &str,
    data: Data<'_>,
) {
    let trusted = found.trusted(tolerance);
    if trusted == found.axes.ncols() {
        return;
    }
    let text = format!(
        "from PC{} on, the variances are small enough that `{}` may lose them to rounding",
        trusted + 1,
        found.delegate.unwrap_or(backend)
    );
    let remedy = if data.is_operator() {
        Remedy::Other("give the matrix itself, and not an operator".into())
    } else {
        Remedy::Use(Alternative::Auto)
    };
    found.notes.push(Note::new(NoteKind::LostToRounding, text).with([remedy]));
}

/// Reports the first component that an `error` in each singular value would put outside the tolerance.
fn allow_for_centring(found: &mut Decomposition, rank: usize, error: f64, tolerance: Tolerance) {
    let largest = found.values[0];
    let is_lost = |&value: &f64| error * value.sqrt() > tolerance.value_bound(value, largest);
    if found.shortfall.is_none()
        && let Some(miss) = found.values[..rank.max(1)].iter().position(is_lost)
    {
        let text = format!(
            "the columns' means are so large that centring the operator's products may spoil PC{}",
            miss + 1
        );
        let remedy = Remedy::Other("subtract the means inside the operator".into());
        found.shortfall = Some(Note::new(NoteKind::LostToRounding, text).with([remedy]));
    }
}

/// Whether the total less the kept values is too inexact to give the variance that was left out.
fn subtraction_loses_noise(
    found: &Decomposition,
    data: Data<'_>,
    tolerance: Tolerance,
) -> Result<bool> {
    let total = data.total()?;
    let kept: f64 = found.values[..found.axes.ncols()].iter().sum();
    // Values that were refined have no error from squaring, but the difference still cancels. An SVD
    // that found every value needs no difference.
    let was_refined = found.squaring_error == 0.0 && found.values.len() < data.largest_rank();
    let error = if was_refined { found.floor } else { found.squaring_error };
    Ok(tolerance.relative * (total - kept) < error * total)
}

/// Returns how many values stand above rounding noise: the backend's own, or that of the data's
/// entries. The rest are zeroed, as far as the tolerance allows.
fn zero_rounding_noise(found: &mut Decomposition, data: Data<'_>) -> Result<usize> {
    let moments = data.moments()?;
    let precision = data.entry_precision();
    let count = found.axes.ncols();
    let largest = found.values[0];
    let of_backend = found.floor * largest;
    let of_entries =
        |j: usize| moments.rounding_along(found.axes.col(j), precision, data.rounded_mass());
    let is_signal = |&j: &usize| found.values[j] > of_backend.max(of_entries(j));
    let rank = (0..count).rfind(is_signal).map_or(0, |last| last + 1);
    let negligible = of_backend.max(Tolerance::rounding(precision).powi(2) * largest);
    for value in &mut found.values[rank..count] {
        if *value <= negligible {
            *value = 0.0;
        }
    }
    Ok(rank)
}

//! R, after the sources of `stats::prcomp` and of `irlba::irlba`. R holds every number in `f64`.

use pcalab::Precision;

use super::call::{Call, Menu, Problem};
use super::method::Method;

/// irlba's default `tol`.
const USUAL_TOLERANCE: f64 = 1e-5;
/// The tolerance that is recommended is this share of what the last component needs.
const SPARE: f64 = 0.1;
/// Rounding keeps the residuals from getting much under this.
const TIGHTEST: f64 = 1e-14;

pub(super) fn menu(problem: &Problem) -> Menu {
    // irlba measures residuals against σ₁, and the tolerance is relative to σₖ.
    let needed = SPARE * problem.job.tolerance.relative / problem.job.decay.range.sqrt();
    let needed = if problem.offset.is_some() { needed } else { SPARE * needed };
    let exponent = needed.clamp(TIGHTEST, USUAL_TOLERANCE).log10().floor();
    let tight = 1.0 / 10f64.powf(-exponent);
    Menu {
        version: "R 4.2.2, with irlba 2.3.5.1",
        defaults: vec![prcomp(problem), irlba(problem, None)],
        choices: vec![prcomp(problem), irlba(problem, Some(tight))],
        notes: vec![
            "The axes are the columns of `pca$rotation`, and the variances are `pca$sdev^2`."
                .into(),
        ],
    }
}

fn prcomp(problem: &Problem) -> Call {
    let code = format!("pca <- prcomp(X, rank. = {}{})", problem.job.components, scaling(problem));
    Call { preamble: vec![], code, method: Method::Svd, precision: Precision::F64, refusal: None }
}

fn irlba(problem: &Problem, tolerance: Option<f64>) -> Call {
    let (k, short_side) = (problem.job.components, problem.job.short_side());
    let stated = tolerance.map(|tolerance| format!(", tol = {tolerance:e}")).unwrap_or_default();
    Call {
        preamble: vec!["library(irlba)".into()],
        code: format!("pca <- prcomp_irlba(X, n = {k}{}{stated})", scaling(problem)),
        method: Method::Bidiagonal { tolerance: tolerance.unwrap_or(USUAL_TOLERANCE) },
        precision: Precision::F64,
        refusal: (k >= short_side).then(|| format!("irlba needs k under {short_side}")),
    }
}

fn scaling(problem: &Problem) -> &'static str {
    if problem.standardize { ", scale. = TRUE" } else { "" }
}

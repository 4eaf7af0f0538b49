//! scikit-learn, after `decomposition/_pca.py` and `utils/extmath.py`, and scanpy, which calls it from
//! `preprocessing/_pca/__init__.py`.

use pcalab::{Job, Precision};

use super::call::{Call, Menu, Problem};
use super::method::Method;

/// The values of `svd_solver` that can be right on any spectrum.
const SOLVERS: [(&str, Method); 3] =
    [("covariance_eigh", Method::Covariance), ("arpack", Method::Arpack), ("full", Method::Svd)];

pub(super) fn scikit_learn(problem: &Problem) -> Menu {
    let k = problem.job.components;
    let lines = |solver: Option<&str>, conversion: &str| {
        let mut preamble = vec!["from sklearn.decomposition import PCA".to_string()];
        let mut rows = format!("X{conversion}");
        if problem.standardize {
            preamble.push("from sklearn.preprocessing import scale".into());
            let is_sparse = problem.is_sparse() && !conversion.contains("toarray");
            rows = format!("scale({rows}{})", if is_sparse { ", with_mean=False" } else { "" });
        }
        let solver = solver.map(|name| format!(", svd_solver=\"{name}\"")).unwrap_or_default();
        (preamble, format!("pca = PCA({k}{solver}).fit({rows})"))
    };
    let mut notes = Vec::new();
    if problem.standardize {
        notes.push("`scale` divides by n, so the variances are n/(n − 1) times pcalab's.".into());
    }
    Menu {
        version: "scikit-learn 1.9.1",
        defaults: vec![call(problem, lines(None, ""), automatic(problem), problem.precision())],
        choices: choices(problem, lines),
        notes,
    }
}

pub(super) fn scanpy(problem: &Problem) -> Menu {
    let k = problem.job.components;
    let lines = |solver: Option<&str>, conversion: &str| {
        let mut preamble = vec!["import scanpy as sc".to_string()];
        if !conversion.is_empty() {
            preamble.push(format!("adata.X = adata.X{conversion}"));
        }
        if problem.standardize {
            let centring = if problem.is_sparse() { ", zero_center=False" } else { "" };
            preamble.push(format!("sc.pp.scale(adata{centring})"));
        }
        let mut options = solver.map(|name| format!(", svd_solver=\"{name}\"")).unwrap_or_default();
        if solver.is_some() && problem.precision() == Precision::F64 {
            options += ", dtype=\"float64\"";
        }
        (preamble, format!("sc.pp.pca(adata, n_comps={k}{options})"))
    };
    let mut notes = vec![
        "If `adata.var` has a column `highly_variable`, only those genes are used; `mask_var=None` uses all.".into(),
    ];
    if problem.precision() == Precision::F64 {
        notes.push("Without `dtype=\"float64\"`, the scores in `X_pca` are rounded to 7 digits. The axes and the variances are not.".into());
    }
    Menu {
        version: "scanpy 1.11.5, with scikit-learn 1.9.1",
        defaults: vec![call(problem, lines(None, ""), Method::Arpack, problem.precision())],
        choices: choices(problem, lines),
        notes,
    }
}

/// What `svd_solver="auto"` runs.
fn automatic(problem: &Problem) -> Method {
    let Job { rows, columns, components, .. } = problem.job;
    let short_side = problem.job.short_side();
    if problem.is_sparse() {
        Method::Arpack
    } else if columns <= 1000 && rows >= 10 * columns {
        Method::Covariance
    } else if rows.max(columns) <= 500 || 5 * components >= 4 * short_side {
        Method::Svd
    } else {
        let iterations = if 10 * components < short_side { 7 } else { 4 };
        Method::Randomized { iterations, oversampling: 10 }
    }
}

/// Each solver on the data as it is, and on a copy in `f64` if it is not so already. `lines` gives the
/// code for a solver and a conversion of the array.
fn choices(
    problem: &Problem,
    lines: impl Fn(Option<&str>, &str) -> (Vec<String>, String),
) -> Vec<Call> {
    let mut copies = vec![(problem.precision(), "")];
    if problem.precision() == Precision::F32 {
        copies.push((Precision::F64, ".astype(\"float64\")"));
    }
    let mut calls = Vec::new();
    for (precision, cast) in copies {
        for (solver, method) in SOLVERS {
            let needs_dense = problem.is_sparse() && matches!(method, Method::Svd);
            let conversion = format!("{cast}{}", if needs_dense { ".toarray()" } else { "" });
            calls.push(call(problem, lines(Some(solver), &conversion), method, precision));
        }
    }
    calls
}

fn call(
    problem: &Problem,
    (preamble, code): (Vec<String>, String),
    method: Method,
    precision: Precision,
) -> Call {
    let short_side = problem.job.short_side();
    let is_refused = matches!(method, Method::Arpack) && problem.job.components >= short_side;
    let refusal = is_refused.then(|| format!("ARPACK needs k under {short_side}"));
    Call { preamble, code, method, precision, refusal }
}

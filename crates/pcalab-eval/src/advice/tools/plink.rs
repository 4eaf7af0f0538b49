//! PLINK 2, after `CalcPca` in `plink2_matrix_calc.cc`.

use pcalab::{Job, Precision};

use super::call::{Call, Menu, Problem};
use super::method::Method;

/// The most components that the exact method gives, and that `approx` does.
const MOST_EXACT: usize = 8000;
const MOST_APPROXIMATE: usize = 100;

pub(super) fn menu(problem: &Problem) -> Menu {
    let k = problem.job.components;
    // The number of components is the only way to ask `approx` for more steps and more vectors.
    let counts = (k..=MOST_APPROXIMATE).map(|count| approximate(&problem.job, count));
    let mut choices = vec![exact(k)];
    choices.extend(counts);
    let mut notes = vec![
        format!("The first {k} columns of plink2.eigenvec are the scores, scaled to length 1 and rounded to 6 digits."),
        "plink divides each variant by √(2p(1 − p)) for its allele frequency p, and uses only autosomes.".into(),
        "`meanimpute` fills a missing call with the mean, as `approx` does. Without it, each pair of samples is compared only on the calls that both have, which is not the PCA of any table.".into(),
    ];
    if problem.offset.is_none() {
        notes
            .push(format!("The spectrum past PC{k} is taken to be flat, as that of genotypes is."));
    } else if !problem.standardize {
        notes.push(
            "The sketch was of unscaled columns; standardised ones are closer to what plink sees."
                .into(),
        );
    }
    Menu {
        version: "PLINK 2.00a3.5",
        defaults: vec![exact(k), approximate(&problem.job, k)],
        choices,
        notes,
    }
}

fn exact(count: usize) -> Call {
    let refusal = (count > MOST_EXACT).then(|| format!("it gives at most {MOST_EXACT} components"));
    call(count, "meanimpute", Method::Gram, refusal)
}

/// For `count` components, it takes `count` + 1 blocks of 2·`count` vectors.
fn approximate(job: &Job, count: usize) -> Call {
    let (steps, block) = (count + 1, 2 * count);
    let refusal = if count > MOST_APPROXIMATE {
        Some(format!("it gives at most {MOST_APPROXIMATE} components"))
    } else if steps * block > job.columns {
        Some(format!("it needs at least {} variants", steps * block))
    } else {
        None
    };
    call(count, "approx", Method::BlockKrylov { steps, block }, refusal)
}

fn call(count: usize, modifier: &str, method: Method, refusal: Option<String>) -> Call {
    let code = format!("plink2 --bfile DATA --pca {count} {modifier}");
    Call { preamble: vec![], code, method, precision: Precision::F64, refusal }
}

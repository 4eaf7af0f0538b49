//! A backend from outside the library, in the conformance suite and in a comparison:
//! `cargo run --example own_backend`.

use pcalab::faer::Side;
use pcalab::{
    Access, Accuracy, Backend, Cost, Data, Decomposition, Description, Error, Family, Job, Mat,
    Pca, Request, Source, backends,
};
use pcalab_eval::{Compare, Status, conformance};

/// Hands the Gram matrix to faer.
struct Plain;

impl Backend for Plain {
    fn describe(&self) -> Description {
        Description {
            name: "plain",
            method: "faer's eigendecomposition of XᵀX",
            family: Family::Classical,
            accuracy: Accuracy::SquaredCondition,
            access: Access::Passes,
        }
    }

    fn cost(&self, job: &Job) -> Cost {
        job.gram() + job.eigen(job.columns, job.columns)
    }

    fn decompose(&self, data: Data<'_>, _: &Request) -> pcalab::Result<Decomposition> {
        let eigen =
            data.gram()?.matrix.self_adjoint_eigen(Side::Lower).map_err(|error| {
                Error::Backend { backend: "plain", reason: format!("{error:?}") }
            })?;
        // Extra pairs, in any order, are fine.
        let values = eigen.S().column_vector().iter().copied().collect();
        Ok(Decomposition::squared(values, eigen.U().to_owned(), data.precision()))
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    conformance::check(&Plain, 16)?;

    let data = Mat::from_fn(100, 12, |i, j| ((i * i + 7 * j * i) as f64).sin());
    let contenders = vec![Box::new(Plain), backends::by_name("svd")?];
    let comparison =
        Compare::new(Pca::new()).run(Source::F64(data.as_ref()), contenders, &|_| ())?;
    assert_eq!(comparison.entries[0].status, Status::Ok);
    println!("{}", comparison.recommendation());
    Ok(())
}

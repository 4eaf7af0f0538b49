//! Scoring methods that map rows to k numbers each, whether or not they give axes.

use std::time::Instant;

use pcalab::{Error, Result, Source, Stored};
use pcalab_eval::Fidelity;
use pcalab_eval::pipeline::Classes;

/// What one method made of the rows.
#[derive(Clone, Debug)]
pub struct Embedding {
    /// n rows of at most k numbers.
    pub scores: Stored,
    /// The time that the method took.
    pub seconds: f64,
    /// How faithful it is.
    pub fidelity: Fidelity,
}

/// Holds any number of embeddings of the same rows to one standard.
///
/// ```
/// use pcalab::{Pca, Stored, backends::Auto};
/// use pcalab_data::Sample;
/// use pcalab_study::EmbeddingJudge;
///
/// let iris = Sample::by_name("iris")?.read(&Default::default())?;
/// let judge = EmbeddingJudge::new(iris.source(), 2, None, None)?;
/// let by_pca = judge.run(|rows, count| {
///     let model = Pca::new().components(count).fit_source(&Auto, rows)?;
///     model.transform_source(rows).map(Stored::F64)
/// })?;
/// assert!(by_pca.fidelity.distances > 0.99);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct EmbeddingJudge<'a> {
    rows: Source<'a>,
    count: usize,
    truth: Source<'a>,
    classes: Option<Vec<usize>>,
}

impl<'a> EmbeddingJudge<'a> {
    /// A judge of embeddings of `rows` in `count` dimensions. The `truth` is where the rows should lie,
    /// if that is not where they do, and the `targets` are their classes.
    ///
    /// Bad data is refused here, so that it is never taken for a method's failure.
    pub fn new(
        rows: Source<'a>,
        count: usize,
        truth: Option<Source<'a>>,
        targets: Option<&[String]>,
    ) -> Result<Self> {
        if count == 0 {
            return Err(Error::invalid("k", count, "at least 1"));
        }
        let classes = targets.map(Classes::new).transpose()?.map(|classes| classes.of_rows);
        let truth = truth.unwrap_or(rows);
        Fidelity::of(rows, truth, classes.as_deref())?;
        Ok(Self { rows, count, truth, classes })
    }

    /// Scores an `embedding` that was made elsewhere.
    pub fn score(&self, embedding: Source<'_>) -> Result<Fidelity> {
        let width = embedding.shape().1;
        if width > self.count {
            let allowed = format!("at most {}", self.count);
            return Err(Error::invalid("the count of numbers for each row", width, allowed));
        }
        Fidelity::of(embedding, self.truth, self.classes.as_deref())
    }

    /// Times a `method`, which is given the rows and k, and scores what it returns.
    pub fn run<E: From<Error>>(
        &self,
        method: impl FnOnce(Source<'_>, usize) -> Result<Stored, E>,
    ) -> Result<Embedding, E> {
        let start = Instant::now();
        let scores = method(self.rows, self.count)?;
        let seconds = start.elapsed().as_secs_f64();
        let fidelity = self.score(scores.source())?;
        Ok(Embedding { scores, seconds, fidelity })
    }
}

//! What a user does with a file: fit it, apply a model to it, and gather the findings.
//!
//! The command and the Python package call these functions, and add only arguments and wording.
//!
//! | to | use |
//! | --- | --- |
//! | fit a file of any size, choose k, or cross-validate a learner | [`Analysis`] |
//! | set limits on outliers and gather the [`Findings`], for a file or for rows in memory | [`Study`] |
//! | read new rows as the training rows were read | [`NewFile`], [`NewRows`] |
//! | get scores, distances or rebuilt rows, a block at a time | [`Product`] |
//! | compare the backends on a file, or get advice on them | [`compare_on_table`], [`advise_on_file`] |
//! | grade an answer that another program saved | [`Submission`] |
//! | score methods that give no axes | [`EmbeddingJudge`] |
//!
//! ```
//! use pcalab::{NoteKind, Pca, backends::Auto};
//! use pcalab_data::{Missing, Need, ReadOptions, write_csv};
//! use pcalab_study::{Analysis, NewFile, Product};
//!
//! let folder = tempfile::tempdir()?;
//! let training = folder.path().join("training.csv");
//! std::fs::write(&training, "height,weight,legs\n170,62,2\n182,80,2\n165,,2\n158,51,2\n")?;
//!
//! let analysis = Analysis { pca: Pca::new().components(1), backend: &Auto };
//! let options = ReadOptions { missing: Missing::Mean, ..ReadOptions::default() };
//! let data = analysis.open(&training, &options, Need::OnePass)?;
//! let study = analysis.fit(&data)?;
//! assert_eq!(study.findings()?.cautions[0].kind, NoteKind::ConstantColumn);
//!
//! // The model finds its columns by name, and fills a missing value as it did in training.
//! let new = folder.path().join("new.csv");
//! std::fs::write(&new, "name,legs,weight,height\nAda,2,,175\n")?;
//! let new = NewFile::open(study.into_model(), &new, &ReadOptions::default(), Need::OnePass)?;
//! let mut scores = Vec::new();
//! write_csv(&mut scores, |sink| Product::Scores.write(&new.model, &new.data, sink))?;
//! assert!(scores.starts_with(b"name,PC1\nAda,"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

mod advice;
mod analysis;
mod cautions;
mod classes;
mod columns;
mod comparison;
mod embeddings;
mod evaluation;
mod grade;
mod memory;
mod new_rows;
mod product;
mod study;
mod training_file;

pub use advice::{advise_on_file, open_for_advice};
pub use analysis::Analysis;
pub use cautions::{cautions, shortfall, unchecked};
pub use classes::is_missing_class;
pub use columns::{Columns, column_names};
pub use comparison::{FileOrSample, compare_on_table};
pub use embeddings::{Embedding, EmbeddingJudge};
pub use evaluation::{CrossValidation, evaluate_rows, evaluate_table};
pub use grade::{DataNames, Submission};
pub use new_rows::{NewFile, NewRows, open_scores};
pub use pcalab_data::{Error, Result};
pub use product::{Product, save_products};
pub use study::{DEFAULT_LEVEL, Findings, Study, TrainingRows};
pub use training_file::{drops_incomplete_rows, takes_missing_values};

/// Runs the manual's example as a test.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/study.md")]
struct Manual;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/grade.md")]
struct GradeManual;

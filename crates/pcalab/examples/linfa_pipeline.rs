//! PCA, then logistic regression: `cargo run --example linfa_pipeline --features linfa`.

use linfa::prelude::*;
use linfa_logistic::LogisticRegression;
use ndarray::{Array1, Array2};
// In place of `linfa_reduction::Pca`.
use pcalab::linfa::Pca;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // Two classes, a little apart in each of 40 noisy columns.
    let classes = Array1::from_shape_fn(300, |row| row % 2);
    let records = Array2::from_shape_fn((300, 40), |(row, column)| {
        0.7 * classes[row] as f64 + ((row * 40 + column) as f64).powi(2).sin()
    });
    let (train, test) = Dataset::new(records, classes).split_with_ratio(0.8);

    let pca = Pca::params(2).whiten(true).fit(&train)?;
    let (train, test) = (pca.transform(train), pca.transform(test));
    let classifier = LogisticRegression::default().fit(&train)?;

    let accuracy = classifier.predict(&test).confusion_matrix(&test)?.accuracy();
    assert!(accuracy > 0.9);
    println!("{:.0}% of the held-out rows are right, from 2 of 40 dimensions", 100.0 * accuracy);
    Ok(())
}

//! Fits, looks at the result, and projects a new row: `cargo run --example first_fit`.

use pcalab::Pca;

fn main() -> pcalab::Result<()> {
    // Height in cm, weight in kg and shoe size. The units differ, so the columns are standardised.
    let people = [
        [158.0, 52.0, 37.0],
        [165.0, 63.0, 38.0],
        [171.0, 66.0, 41.0],
        [180.0, 84.0, 43.0],
        [191.0, 88.0, 46.0],
    ];
    let model = Pca::new().standardize(true).variance(0.95).fit(&people)?;
    assert_eq!(model.n_components(), 1);
    println!("PC1 holds {:.0}% of the variance", 100.0 * model.explained_variance_ratio()[0]);

    let scores = model.transform(&[[185.0, 85.0, 44.0]])?;
    println!("a tall person scores {:.2} on it", scores[(0, 0)]);
    Ok(())
}

//! The rules for k.

use pcalab::backends::{Auto, ExactKernel};
use pcalab::{Effort, Rule, Source, Sparse, Summary};

use super::*;

fn chosen(rule: Rule, data: &Mat<f64>) -> usize {
    Pca::new().choose(rule).fit(data).unwrap().n_components()
}

fn picks(pca: Pca, data: &Mat<f64>) -> Vec<Option<usize>> {
    let model = pca.scree(Effort::Full).fit(data).unwrap();
    model.scree().unwrap().picks[1..].iter().map(|pick| pick.k).collect()
}

fn with_variances(variances: &[f64]) -> Mat<f64> {
    Mat::from_fn(64, variances.len(), |i, j| variances[j].sqrt() * h(j + 1, i))
}

#[test]
fn a_share_gives_the_same_k_from_every_backend() {
    let data = with_variances(&[100.0, 50.0, 20.0, 10.0, 5.0, 2.0, 1.0]);
    for (share, count) in [(0.9, 3), (0.95, 4), (0.98, 5), (0.99, 6)] {
        for backend in classical().filter(|backend| backend.describe().name != "incremental") {
            let model =
                Pca::new().variance(share).scree(Effort::Quick).fit_with(&*backend, &data).unwrap();
            assert_eq!(
                (model.n_components(), model.scree().unwrap().picks[0].k),
                (count, Some(count))
            );
        }
    }
    // The pieces of a stick of 188 are 69.6, 42.8 and 29.4 long; the chord is 47 above the third point.
    assert_eq!([Rule::BrokenStick, Rule::Elbow].map(|rule| chosen(rule, &data)), [2, 2]);
}

#[test]
fn each_finds_a_planted_rank_in_any_shape_units_and_origin() {
    for shape in [(300, 40), (61, 200)] {
        let data = planted(shape, 4, 0.5);
        let moved = Mat::from_fn(shape.0, shape.1 + 50, |i, j| {
            if j < shape.1 { 1e-90 * (data[(i, j)] + 1e6) } else { 7.0 }
        });
        for data in [data, moved] {
            assert_eq!(picks(Pca::new(), &data), [Some(4); 7], "{shape:?}");
        }
    }
    for model in models(Pca::new().choose(Rule::Cv), &planted((300, 12), 3, 0.1)) {
        assert_eq!((model.n_components(), model.run().rule), (3, Some(Rule::Cv)));
    }
}

#[test]
fn noise_keeps_one_component_and_says_so() {
    let noise = planted((400, 30), 0, 1.0);
    for rule in [Rule::BrokenStick, Rule::GavishDonoho, Rule::Stability, Rule::Cv] {
        let model = Pca::new().choose(rule).fit(&noise).unwrap();
        assert!(
            model.n_components() == 1
                && model.run().notes[0].kind == pcalab::NoteKind::NothingStandsOut,
            "{rule}"
        );
    }
}

#[test]
fn parallel_analysis_takes_noise_for_signal_one_time_in_twenty() {
    let pca = Pca::new().standardize(true).choose(Rule::Parallel);
    let is_fooled = |&rows: &usize| {
        pca.seed(rows as u64).fit(&planted((rows, 5), 0, 1.0)).unwrap().run().notes.is_empty()
    };
    // Binomial, with a mean of 30 and a standard deviation of 5.3.
    assert!((12..=48).contains(&(10..610).filter(is_fooled).count()));
}

#[test]
fn ties_and_zeros_do_not_break_a_rule() {
    assert_eq!(chosen(Rule::Minka, &with_variances(&[50.0, 50.0, 9.0, 1.0, 1.0, 1.0, 1.0])), 3);
    assert_eq!(picks(Pca::new(), &with_variances(&[2.0; 6]))[..5], [Some(0); 5]);
    assert_eq!(picks(Pca::new(), &planted((100, 30), 3, 0.0)), [Some(3); 7]);
    assert_eq!(picks(Pca::new(), &Mat::full(10, 3, 0.1)), [Some(0); 7]);
    for (rows, columns) in (2..9).flat_map(|rows| (1..4).map(move |columns| (rows, columns))) {
        let found = picks(Pca::new(), &planted((rows, columns), 1, 0.3));
        assert!(found.iter().flatten().all(|&k| k <= columns.min(rows - 1)), "{found:?}");
    }
}

#[test]
fn a_rule_that_cannot_serve_says_why() {
    let (data, mut summary) = (planted((200, 20), 3, 0.3), Summary::new(20));
    summary.add(&data).unwrap();
    let from_summary = |rule| Pca::new().choose(rule).fit_summary(&Auto, &summary);
    assert_eq!(from_summary(Rule::Parallel).unwrap().n_components(), 3);
    assert!(from_summary(Rule::Cv).unwrap_err().to_string().contains("in memory"));
    let refusal = Pca::new().choose(Rule::Minka).fit_with(&ExactKernel::default(), &data);
    assert!(refusal.unwrap_err().to_string().contains("kernel"));
}

/// The shapes on each side of those from which the rules refit condensed rows.
const TALL: [(usize, usize); 2] = [(9_999, 20), (10_000, 20)];
const WIDE: [(usize, usize); 2] = [(40, 999), (40, 1000)];

/// What `stability` and `cv` choose.
fn refitted(pca: Pca, rows: Source<'_>) -> [usize; 2] {
    let count = |rule| pca.choose(rule).fit_source(&Auto, rows).unwrap().n_components();
    [Rule::Stability, Rule::Cv].map(count)
}

#[test]
fn refits_do_not_count_the_rounding_of_the_entries() {
    let moved = |shape: (usize, usize), origin: f64| {
        planted(shape, 3, 0.0) + Mat::full(shape.0, shape.1, origin)
    };
    let standardized = Pca::new().standardize(true);
    for shape in TALL {
        let single = narrow(&moved(shape, 0.0));
        assert_eq!(refitted(Pca::new(), single.as_source()), [3, 3], "{shape:?}");
        assert_eq!(refitted(standardized, moved(shape, 1e8).as_source()), [3, 3], "{shape:?}");
    }
    for shape in WIDE {
        let single = narrow(&moved(shape, 1000.0));
        assert_eq!(refitted(standardized, single.as_source()), [3, 3], "{shape:?}");
    }
}

#[test]
fn refits_find_the_components_beside_a_column_in_huge_units() {
    for [given, condensed] in [TALL, WIDE] {
        let mut data = planted(condensed, 4, 1.0);
        data.col_mut(0).iter_mut().for_each(|entry| *entry *= 1e7);
        let data = narrow(&data);
        for (rows, columns) in [given, condensed] {
            let dense = data.get(..rows, ..columns);
            let cells = (0..rows).flat_map(|i| (0..columns).map(move |j| (i, j)));
            let entries = cells.map(|(i, j)| (i, j, dense[(i, j)].into()));
            let sparse = Sparse::from_entries(dense.shape(), entries, Precision::F32).unwrap();
            for source in [Source::F32(dense), Source::Sparse(sparse.view())] {
                // The noise of the huge column may count as one more.
                let [stable, predictive] = refitted(Pca::new(), source);
                assert!((4..=5).contains(&stable), "{stable} for {rows} × {columns}");
                // `cv` ignores a gain under 1e-12 of the whole error, and 19 small columns give no more.
                if columns > rows {
                    assert!((4..=5).contains(&predictive), "{predictive} for {rows} × {columns}");
                }
            }
        }
    }
}

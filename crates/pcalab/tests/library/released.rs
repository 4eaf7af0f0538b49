//! Models that version 0.1.0 saved give the answers that it gave.

use std::path::Path;

use serde::Deserialize;

use super::*;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/released");
const MODELS: usize = 17;

#[derive(Deserialize)]
struct Answers {
    /// `None` is a gap.
    rows: Vec<Vec<Option<f64>>>,
    scores: Vec<Vec<f64>>,
    limits: Option<Limits>,
    #[serde(default)]
    distances: Vec<[f64; 2]>,
    #[serde(default)]
    flagged: Vec<bool>,
}

#[derive(Debug, PartialEq, Deserialize)]
struct Limits {
    level: f64,
    score_cutoff: f64,
    orthogonal_cutoff: f64,
}

struct Case {
    name: String,
    model: Model,
    answers: Answers,
}

impl Case {
    fn rows(&self) -> Mat<f64> {
        let rows = &self.answers.rows;
        Mat::from_fn(rows.len(), rows[0].len(), |i, j| rows[i][j].unwrap_or(f64::NAN))
    }

    /// The new rows are `f64`, whatever the training rows were.
    #[track_caller]
    fn assert_same(&self, found: &[f64], expected: &[f64]) {
        let largest = expected.iter().fold(0.0, |size, entry| entry.abs().max(size));
        let bound = slack(Precision::F64) * largest;
        let is_near = found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= bound);
        let name = &self.name;
        assert!(found.len() == expected.len() && is_near, "{name}: {found:?}, not {expected:?}");
    }
}

/// Each model as it was saved, and again after this version has saved it.
fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for entry in Path::new(FOLDER).join("answers").read_dir().unwrap() {
        let entry = entry.unwrap();
        let name = entry.file_name().into_string().unwrap();
        let saved = Model::load(Path::new(FOLDER).join(&name)).unwrap();
        let mut content = Vec::new();
        saved.write(&mut content).unwrap();
        for model in [saved, Model::from_bytes(&content, &name).unwrap()] {
            let answers = serde_json::from_slice(&std::fs::read(entry.path()).unwrap()).unwrap();
            cases.push(Case { name: name.clone(), model, answers });
        }
    }
    assert_eq!(cases.len(), 2 * MODELS);
    cases
}

#[test]
fn each_gives_the_same_scores() {
    for case in cases() {
        let scores = case.model.transform(&case.rows()).unwrap();
        case.assert_same(&entries(scores.as_ref()), &case.answers.scores.concat());
    }
}

#[test]
fn each_keeps_its_limits_and_flags_the_same_rows() {
    for case in cases() {
        let stored = case.model.limits().map(|limits| Limits {
            level: limits.level,
            score_cutoff: limits.score_cutoff,
            orthogonal_cutoff: limits.orthogonal_cutoff,
        });
        assert_eq!(stored, case.answers.limits, "{}", case.name);
        let Some(limits) = case.model.limits() else { continue };
        let distances = case.model.distances(&case.rows()).unwrap();
        let pairs: Vec<[f64; 2]> =
            distances.iter().map(|row| [row.score, row.orthogonal]).collect();
        case.assert_same(pairs.as_flattened(), case.answers.distances.as_flattened());
        let flagged: Vec<bool> = distances.iter().map(|row| limits.flags(row)).collect();
        assert_eq!(flagged, case.answers.flagged, "{}", case.name);
    }
}

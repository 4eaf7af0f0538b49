//! The workflows, as a Rust program uses them.

use std::fmt::Write;
use std::path::PathBuf;

use pcalab::backends::{Auto, RobustRows};
use pcalab::{Components, Mat, Model, NoteKind, Pca, Source, Stored};
use pcalab_data::{Dataset, Missing, Need, ReadOptions, ReadRemedy, Sample, Table};
use pcalab_eval::diagnose::DiagnosisKind;
use pcalab_study::{
    Analysis, Columns, CrossValidation, DEFAULT_LEVEL, EmbeddingJudge, Error, NewFile, NewRows,
    Product, Study, cautions, evaluate_table,
};

/// Far above the rounding of the small, well-conditioned fits here, and far below any real mistake.
const ROUNDING: f64 = 1e-9;
/// A limit under which the tall file is read in blocks.
const LITTLE_MEMORY: u64 = 1_000_000;
/// Enough rows to come in several blocks.
const TALL: usize = 200_000;

struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn write(&self, name: &str, content: &str) -> PathBuf {
        let path = self.0.path().join(name);
        std::fs::write(&path, content).unwrap();
        path
    }
}

/// A CSV file of the columns `a`, `b` and `c`, in which `change` may replace any row.
fn csv(rows: usize, change: impl Fn(usize) -> Option<&'static str>) -> String {
    let mut text = String::from("a,b,c\n");
    for row in 0..rows {
        match change(row) {
            Some(line) => writeln!(text, "{line}"),
            None => writeln!(text, "{},{},{}", row * row % 1009, row * 7 % 101, row % 13),
        }
        .unwrap();
    }
    text
}

fn by_auto(pca: Pca) -> Analysis<'static> {
    Analysis { pca, backend: &Auto }
}

fn treating(missing: Missing) -> ReadOptions {
    ReadOptions { missing, ..ReadOptions::default() }
}

fn fitted(text: &str, pca: Pca, options: &ReadOptions) -> Model {
    let folder = Folder::new();
    let analysis = by_auto(pca);
    let data = analysis.open(&folder.write("rows.csv", text), options, Need::OnePass).unwrap();
    analysis.fit(&data).unwrap().into_model()
}

/// All the numbers of a `product` of `data`, row after row.
fn numbers(product: Product, model: &Model, data: &Dataset) -> Vec<f64> {
    let mut all = Vec::new();
    product
        .write(model, data, &mut |block| {
            all.extend(entries(block.values));
            Ok(())
        })
        .unwrap();
    all
}

fn entries(source: Source<'_>) -> Vec<f64> {
    let (rows, columns) = source.shape();
    (0..rows * columns).map(|cell| source.get(cell / columns, cell % columns)).collect()
}

fn remedies(error: Error) -> Vec<ReadRemedy> {
    match error {
        Error::Content { fault, .. } => fault.remedies,
        other => panic!("not an error of the reader: {other}"),
    }
}

#[track_caller]
fn assert_near(found: &[f64], expected: &[f64]) {
    assert_eq!(found.len(), expected.len());
    let size = expected.iter().fold(0.0, |size: f64, value| size.max(value.abs()));
    for (found, expected) in found.iter().zip(expected) {
        assert!((found - expected).abs() <= ROUNDING * size, "{found} is not {expected}");
    }
}

#[test]
fn a_file_gives_the_same_model_and_scores_whole_and_in_blocks() {
    let folder = Folder::new();
    let path = folder.write("tall.csv", &csv(TALL, |row| (row % 97 == 3).then_some("5,,7")));
    for missing in [Missing::Drop, Missing::Mean] {
        let whole = by_auto(Pca::new().components(2));
        let streamed = by_auto(whole.pca.memory(LITTLE_MEMORY));
        let held = whole.open(&path, &treating(missing), Need::Passes).unwrap();
        let in_blocks = streamed.open(&path, &treating(missing), Need::Passes).unwrap();
        assert!(held.is_whole() && !in_blocks.is_whole());

        let expected = whole.fit(&held).unwrap().into_model();
        let found = streamed.fit(&in_blocks).unwrap().into_model();
        assert_near(found.explained_variance(), expected.explained_variance());
        assert_eq!(found.feature_names().unwrap(), ["a", "b", "c"]);
        assert_near(
            &numbers(Product::Scores, &found, &in_blocks),
            &numbers(Product::Scores, &expected, &held),
        );
    }
}

#[test]
fn a_fault_that_a_streamed_fit_meets_keeps_its_remedies() {
    let folder = Folder::new();
    let path = folder.write("tall.csv", &csv(TALL, |row| (row == TALL - 1).then_some("5,,7")));
    let analysis = by_auto(Pca::new().memory(LITTLE_MEMORY));
    let data = analysis.open(&path, &ReadOptions::default(), Need::OnePass).unwrap();
    let error = analysis.fit(&data).err().unwrap();
    assert!(!error.to_string().contains("--"), "{error}");
    assert!(remedies(error).contains(&ReadRemedy::DropRows));
}

#[test]
fn categories_lower_the_default_k_and_serve_new_rows() {
    let training = "size,kind\n1,x\n2,y\n4,z\n8,x\n9,y\n3,z\n";
    let options = ReadOptions { categorical: vec!["kind".into()], ..ReadOptions::default() };
    let model = fitted(training, Pca::new(), &options);
    assert_eq!([model.n_features(), model.n_components(), model.rank()], [4, 3, 3]);

    let columns = Columns { categories: model.categories().into(), ..Columns::default() };
    let mut all = Pca::new();
    all.components = Components::All;
    assert_eq!(columns.options(all, (6, 4)).components, Components::Count(3));

    let expected = model.transform(&[[4.0, 0.0, 0.0, 1.0]]).unwrap();
    let folder = Folder::new();
    let path = folder.write("new.csv", "kind,size\nz,4\n");
    let new = NewFile::open(model, &path, &ReadOptions::default(), Need::OnePass).unwrap();
    let scores = numbers(Product::Scores, &new.model, &new.data);
    assert_near(&scores, &entries(Source::F64(expected.as_ref())));
}

#[test]
fn rows_in_memory_are_treated_as_the_training_file_was() {
    let training = csv(40, |row| (row == 3).then_some("5,-1,7"));
    let rows = Mat::from_fn(2, 3, |i, j| [[5.0, -1.0, 7.0], [1.0, 2.0, 3.0]][i][j]);
    let rows = Source::F64(rows.as_ref());
    let with_code = |missing| ReadOptions { codes: vec!["-1".into()], ..treating(missing) };

    let filling = fitted(&training, Pca::new(), &with_code(Missing::Mean));
    let filled = NewRows::new(&filling, rows).product(Product::Filled).unwrap();
    assert_near(&entries(filled.source()), &[5.0, filling.mean()[1], 7.0, 1.0, 2.0, 3.0]);

    let dropping = fitted(&training, Pca::new(), &with_code(Missing::Drop));
    let rebuilt = NewRows::new(&dropping, rows).product(Product::Denoised).unwrap();
    let rebuilt = entries(rebuilt.source());
    assert!(rebuilt[..3].iter().all(|cell| cell.is_nan()));
    assert_near(&rebuilt[3..], &[1.0, 2.0, 3.0]);
}

#[test]
fn an_uncentred_model_has_no_means_to_lend() {
    let model = fitted(&csv(40, |_| None), Pca::new().center(false), &ReadOptions::default());
    let folder = Folder::new();
    let path = folder.write("new.csv", "a,b,c\n1,,3\n");
    let error = NewFile::open(model, &path, &treating(Missing::Mean), Need::OnePass).err().unwrap();
    assert!(remedies(error).contains(&ReadRemedy::DropRows));
}

#[test]
fn cautions_name_a_constant_column_with_or_without_names() {
    let rows = [[1.0, 7.0, 2.0], [2.0, 7.0, 5.0], [4.0, 7.0, 1.0], [0.0, 7.0, 3.0]];
    let model = Pca::new().components(3).fit(&rows).unwrap();
    let found = cautions(&model, None);
    let kinds: Vec<NoteKind> = found.iter().map(|note| note.kind).collect();
    assert_eq!(kinds, [NoteKind::ConstantColumn, NoteKind::RankDeficient]);
    assert_eq!(found[0].message.text, "nothing varies in `x2`");

    let named = model.with_feature_names(["p", "q", "r"].map(String::from).into()).unwrap();
    assert_eq!(cautions(&named, None)[0].message.text, "nothing varies in `q`");
}

#[test]
fn rows_in_memory_get_limits_diagnoses_and_outliers() {
    let wine = Sample::by_name("wine").unwrap().read(&ReadOptions::default()).unwrap();
    let model = Pca::new().components(1).fit_source(&Auto, wine.source()).unwrap();
    let study = Study::of_rows(model, wine.source(), &wine.labels).with_limits(None).unwrap();
    assert_eq!(study.model().limits().unwrap().level, DEFAULT_LEVEL);
    let diagnoses = study.findings_on_classes().unwrap().diagnoses;
    let kinds: Vec<DiagnosisKind> = diagnoses.iter().map(|diagnosis| diagnosis.kind).collect();
    assert!(kinds.contains(&DiagnosisKind::OneColumn), "{kinds:?}");
    assert!(kinds.contains(&DiagnosisKind::BlindToTarget), "{kinds:?}");

    let mut rows = Mat::from_fn(50, 3, |i, j| ((i * (j + 2)) as f64).sin());
    rows[(7, 0)] = 100.0;
    let model = Pca::new().fit_with(&RobustRows::default(), &rows).unwrap();
    let findings = Study::of_rows(model, Source::F64(rows.as_ref()), &[]).findings().unwrap();
    assert_eq!(findings.outlying_rows.iter().map(|row| row.number).collect::<Vec<_>>(), [8]);
}

#[test]
fn a_row_with_no_class_is_refused_or_left_out() {
    let mut text = String::from("x,y,group\n3,3,NA\n");
    for row in 0..20 {
        let group = row % 2;
        writeln!(text, "{},{},g{group}", row % 7 + 20 * group, row % 5).unwrap();
    }
    let evaluated = |missing| {
        let options = ReadOptions { label: Some("group".into()), ..treating(missing) };
        let mut table = Table::parse("rows", text.as_bytes(), &options).unwrap();
        let validation = CrossValidation { folds: 2, clusters: None };
        evaluate_table(by_auto(Pca::new()), &mut table, &[], validation).map(|_| table.notes)
    };
    assert_eq!(remedies(evaluated(Missing::Refuse).unwrap_err()), [ReadRemedy::DropRows]);
    let notes = evaluated(Missing::Drop).unwrap();
    assert_eq!(notes.last().unwrap().text, "left out 1 row for their missing targets");
}

#[test]
fn an_embedding_is_scored_by_its_distances_and_may_not_be_too_wide() {
    let rows = Mat::from_fn(40, 3, |i, j| if j == 0 { (i * i) as f64 } else { 0.0 });
    let judge = EmbeddingJudge::new(Source::F64(rows.as_ref()), 1, None, None).unwrap();
    let by_order = |order: fn(usize) -> usize| {
        let scores = Mat::from_fn(40, 1, |i, _| rows[(order(i), 0)]);
        judge.run(|_, _| Ok::<_, pcalab::Error>(Stored::F64(scores))).unwrap().fidelity
    };
    assert_near(&[by_order(|row| row).distances], &[1.0]);
    assert!(by_order(|row| row * 17 % 40).distances < 0.5);
    assert!(judge.score(Source::F64(rows.as_ref())).is_err());
}

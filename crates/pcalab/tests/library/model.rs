//! Saved models.

use super::*;

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/model-v1.json");

#[test]
fn a_saved_model_forgets_nothing() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("model.json");
    for model in models(Pca::new(), &b(8, [10.0, 20.0, 30.0])) {
        model.save(&path).unwrap();
        let loaded = Model::load(&path).unwrap();
        assert_eq!(loaded, model);
        assert_near(
            &model,
            &entries(loaded.transform(&[[11.0, 22.0, 33.0]]).unwrap().as_ref()),
            &[1.0, 2.0, 3.0],
        );
    }
}

/// The fixture is a standardised, whitened fit of (1, 10), (3, 30), (2, 30), (2, 10), whose
/// correlation is 1/√2.
#[test]
fn version_1_opens() {
    let model = Model::load(FIXTURE).unwrap();
    let larger = 1.0 + 0.5f64.sqrt();
    assert_eq!(model.feature_names().unwrap(), ["a", "b"]);
    assert_near(&model, model.explained_variance(), &[larger, 2.0 - larger]);
    let score = (1.5f64.sqrt() + 0.75f64.sqrt()) / (2.0 * larger).sqrt();
    assert_near(&model, model.transform(&[[3.0, 30.0]]).unwrap().col_as_slice(0), &[score]);
}

/// Each fixture is a fit of rows on the line through the origin along (1, 2, …, 10), with one
/// wild cell for the robust backends.
#[test]
fn version_1_of_the_other_families_opens() {
    let open = |name: &str| Model::load(FIXTURE.replace("model-v1", name)).unwrap();
    let on_line: [f64; 10] = std::array::from_fn(|j| 3.0 * (j + 1) as f64);
    let mut wild = on_line;
    wild[4] += 500.0;

    let repaired = open("robust-v1").split(&[wild]).unwrap().sparse;
    assert!((repaired.source().get(0, 4) - 500.0).abs() < 1e-5);
    let model = open("robust-rows-v1");
    let flags = model
        .distances(&[on_line, wild])
        .unwrap()
        .into_iter()
        .map(|row| model.fence().unwrap().flags(&row));
    assert_eq!(flags.collect::<Vec<_>>(), [false, true]);
    let model = open("kernel-v1");
    let rebuilt = model.inverse_transform(&model.transform(&[on_line]).unwrap()).unwrap();
    assert!(
        entries(rebuilt.as_ref())
            .iter()
            .zip(on_line)
            .all(|(found, entry)| (found - entry).abs() < 1e-3)
    );
}

#[test]
fn every_backend_survives_saving_and_refuses_a_model_cut_short() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("model.json");
    let data = Mat::from_fn(32, 12, |i, j| h(1, i) * (j + 1) as f64 + h(2, i) * h(1, j));
    for backend in registry() {
        let model = Pca::new().components(2).fit_with(&*backend, &data).unwrap();
        model.save(&path).unwrap();
        assert_eq!(Model::load(&path).unwrap(), model);
        // Dropping the last entry of any list must give an error.
        let text = std::fs::read_to_string(&path).unwrap();
        for (end, _) in text.match_indices(']') {
            let start = text[..end].rfind([',', '[']).unwrap();
            std::fs::write(&path, format!("{}{}", &text[..start], &text[end..])).unwrap();
            assert!(Model::load(&path).is_err(), "{}", &text[start.saturating_sub(60)..end]);
        }
    }
}

#[test]
fn a_damaged_or_newer_file_is_refused() {
    let (directory, text) =
        (tempfile::tempdir().unwrap(), std::fs::read_to_string(FIXTURE).unwrap());
    let path = directory.path().join("model.json");
    let damaged = [
        (text.replace("\"version\":1", "\"version\":9"), "upgrade pcalab"),
        (text.replace("\"mean\":[", "\"mean\":[0,"), "does not fit"),
        (text[..text.len() / 2].into(), "fit and save it again"),
    ];
    for (content, message) in damaged {
        std::fs::write(&path, content).unwrap();
        assert!(Model::load(&path).unwrap_err().to_string().contains(message));
    }
}

/// The first has a category, probabilistic PCA, varimax with a ridge, and limits; in its data, `a` is
/// about `b`. The second is Isomap of seven points along an L.
#[test]
fn version_1_opens_with_every_optional_part() {
    let [mixed, isomap] = ["mixed", "isomap"]
        .map(|name| Model::load(FIXTURE.replace("model-v1", &format!("{name}-v1"))).unwrap());
    let row = [[f64::NAN, 3.0, 0.5, 0.5, 0.0, 1.0]];
    assert!((mixed.impute(&row).unwrap()[(0, 0)] - 3.0).abs() < 0.1);
    assert_near(
        &mixed,
        &entries(mixed.transform(&row).unwrap().as_ref()),
        &[0.9558036398095465, 0.24091852846138054],
    );
    assert_eq!(mixed.input_names().unwrap(), ["a", "b", "c", "d", "kind"]);
    assert!(!mixed.limits().unwrap().flags(&mixed.distances(&row).unwrap()[0]));
    assert_near(
        &isomap,
        &entries(isomap.transform(&[[1.0, 0.0], [3.0, 1.0]]).unwrap().as_ref()),
        &[2.0, -1.0],
    );
}

#[test]
fn very_wide_rows_come_back_from_their_scores() {
    let data = Mat::from_fn(8, 5000, |i, j| j as f64 + (1 + j % 7) as f64 * h(1 + j % 3, i));
    let model = Pca::new().components(3).standardize(true).whiten(true).fit(&data).unwrap();
    let back = model.inverse_transform(&model.transform(&data).unwrap()).unwrap();
    assert_near(&model, &entries(back.as_ref()), &entries(data.as_ref()));
}

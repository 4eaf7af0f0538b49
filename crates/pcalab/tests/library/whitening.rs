//! Ridges, cut-offs and rotations.

use pcalab::backends::ExactKernel;
use pcalab::{Rotation, Whitening};

use super::*;

#[test]
fn a_ridge_damps_and_a_cut_off_drops_and_the_inverse_undoes_the_rest() {
    let (data, how) =
        (b(8, [10.0, 20.0, 30.0]), Whitening { ridge: 0.5, cutoff: 0.4, ..Whitening::default() });
    for model in models(Pca::new().whitening(how), &data) {
        let scores = model.transform(&[[11.0, 22.0, 33.0]]).unwrap();
        let damped = |j: usize| (j + 1) as f64 / (B_VARIANCES[j].sqrt() + 0.5);
        assert_near(&model, &entries(scores.as_ref()), &[damped(0), damped(1), 0.0]);
        assert_near(
            &model,
            &entries(model.inverse_transform(&scores).unwrap().as_ref()),
            &[11.0, 22.0, 30.0],
        );
    }
    for bad in [Whitening { ridge: -1.0, ..how }, Whitening { cutoff: f64::NAN, ..how }] {
        assert!(Pca::new().whitening(bad).fit(&data).is_err());
    }
}

#[test]
fn zca_is_the_symmetric_whitening_and_leaves_null_directions_alone() {
    let (data, how) =
        (planted((50, 6), 4, 0.0), Whitening { rotation: Rotation::Zca, ..Whitening::default() });
    let model = Pca::new().whitening(how).fit(&data).unwrap();
    let (white, span) =
        (model.transform(&data).unwrap(), model.components().unwrap().subrows(0, 4));
    assert_near(
        &model,
        &entries((white.transpose() * &white / 49.0).as_ref()),
        &entries((span.transpose() * span).as_ref()),
    );
    let crossed = white.transpose() * &data;
    assert_near(&model, &entries(crossed.as_ref()), &entries(crossed.transpose()));
    assert_near(
        &model,
        &entries(model.inverse_transform(&white).unwrap().as_ref()),
        &entries(data.as_ref()),
    );
    assert!(Pca::new().whitening(how).fit_with(&ExactKernel::default(), &data).is_err());
}

#[test]
fn varimax_finds_a_simple_structure_and_survives_saving() {
    // Three traits of three columns each. The ninth column is on two of them, which mixes the axes.
    let loadings = Mat::from_fn(3, 10, |t, j| {
        if j / 3 == t {
            [3.0, 2.9, 2.8][t]
        } else if j == 9 && t < 2 {
            1.0
        } else {
            0.0
        }
    });
    let data = Mat::from_fn(8, 3, |i, t| h(t + 1, i)) * &loadings;
    let how = Whitening { rotation: Rotation::Varimax, ..Whitening::default() };
    let (model, mut file) =
        (Pca::new().components(4).ddof(0).whitening(how).fit(&data).unwrap(), Vec::new());
    model.write(&mut file).unwrap();
    let model = Model::from_bytes(&file, "file").unwrap();
    assert!(model.loadings().unwrap()[(0, 3)].abs() > 0.5);
    assert_near(
        &model,
        &entries(model.rotated_loadings().unwrap().subrows(0, 3)),
        &entries(loadings.as_ref()),
    );
    let scores = model.transform(&data).unwrap();
    assert_near(&model, &entries(scores.get(1..2, ..)), &[h(1, 1), h(2, 1), h(3, 1), 0.0]);
    assert_near(
        &model,
        &entries(model.inverse_transform(&scores).unwrap().as_ref()),
        &entries(data.as_ref()),
    );
}

//! Pre-images by ridge regression.

use pcalab::Source;
use pcalab::backends::ExactKernel;
use pcalab::kernel::Kind;

use super::*;

fn fit(kind: Kind, data: &Mat<f64>, alpha: f64) -> pcalab::Result<Model> {
    let model = Pca::new().components(3).fit_with(&ExactKernel { kernel: kind.into() }, data)?;
    model.fit_preimages(Source::F64(data.as_ref()), alpha)
}

#[test]
fn under_the_linear_kernel_each_component_shrinks_by_its_eigenvalue_over_that_plus_alpha() {
    let data = b(8, [0.0; 3]);
    let model = fit(Kind::Linear, &data, 8.0).unwrap();
    let shrunk = Mat::from_fn(8, 3, |i, j| data[(i, j)] * [72.0 / 80.0, 32.0 / 40.0, 0.5][j]);
    let rebuilt = model.inverse_transform(&model.transform(&data).unwrap()).unwrap();
    assert_near(&model, &entries(rebuilt.as_ref()), &entries(shrunk.as_ref()));
}

#[test]
fn it_is_saved_and_refused_if_cut_short() {
    let model = fit(Kind::Rbf, &b(8, [1.0; 3]), 0.1).unwrap();
    let mut content = Vec::new();
    model.write(&mut content).unwrap();
    assert_eq!(Model::from_bytes(&content, "model").unwrap(), model);
    for field in ["origin", "scores", "coefficients"] {
        let mut file: serde_json::Value = serde_json::from_slice(&content).unwrap();
        file["model"]["regression"][field].as_array_mut().unwrap().pop();
        assert!(Model::from_bytes(file.to_string().as_bytes(), "model").is_err(), "{field}");
    }
}

#[test]
fn it_needs_a_formula_and_a_penalty() {
    let data = b(8, [0.0; 3]);
    assert!(matches!(fit(Kind::Isomap, &data, 1.0), Err(Error::OtherModel { .. })));
    assert!(matches!(fit(Kind::Rbf, &data, -1.0), Err(Error::Invalid { .. })));
}

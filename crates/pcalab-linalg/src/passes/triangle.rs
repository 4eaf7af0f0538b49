//! The pass that folds the rows into the R of their QR factorisation.

use faer::{Mat, MatRef};

use super::Shifted;
use super::packed::Image;
use super::walk::Walk;
use crate::column_transform::ColumnTransform;
use crate::kernels::lanes::Lanes;
use crate::kernels::panels::Panels;
use crate::kernels::r_factor::RFactor;
use crate::precision::Precision;
use crate::source::Source;

pub fn r_factor<W: Lanes>(matrix: &Shifted<'_>, vectors: Option<MatRef<'_, f64>>) -> Mat<f64> {
    let columns = vectors.map_or(matrix.shape().1, |vectors| vectors.ncols());
    let walk = if vectors.is_some() { Walk::by_tiles(*matrix) } else { Walk::by_rows(*matrix) };
    let vectors = vectors.map(Panels::<W>::from_matrix);
    let summarize = |rows| {
        let mut factor = RFactor::<W>::zeros(columns);
        let mut image = vectors.as_ref().map(|vectors| Image::new(&walk, vectors));
        walk.for_each(rows, 1, |core, tile, place| {
            let finished = match &mut image {
                Some(image) => image.add(core, tile, place),
                None => Some(tile),
            };
            if let Some(block) = finished {
                factor.absorb(core, block);
            }
        });
        factor.to_matrix()
    };
    let merge = |first, second| absorbed(RFactor::from_matrix(&first), &[second]);
    walk.reduce(matrix.threads(2 * columns), 2 * columns, summarize, merge)
}

/// The square, upper triangular R in the QR factorisation of `parts`, stacked.
pub fn r_factor_of(parts: &[Mat<f64>]) -> Mat<f64> {
    absorbed(RFactor::zeros(parts[0].ncols()), parts)
}

fn absorbed(mut factor: RFactor<f64>, parts: &[Mat<f64>]) -> Mat<f64> {
    let identity = ColumnTransform::identity(parts[0].ncols());
    for part in parts {
        let walk =
            Walk::by_rows(Shifted::new(Source::F64(part.as_ref()), &identity, Precision::F64));
        walk.for_each(0..part.nrows(), 1, |core, block, _| factor.absorb(core, block));
    }
    factor.to_matrix()
}

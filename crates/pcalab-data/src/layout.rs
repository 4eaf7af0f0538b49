//! How the entries of a dense array lie among bytes.

use std::ops::Range;

use pcalab::{ElementType, Elements, MatMut, Precision, Source};

/// The layout of an array that is used as a file stores it.
#[derive(Clone, Debug)]
pub struct Layout {
    pub element: ElementType,
    /// The precision that the entries count as.
    pub precision: Precision,
    /// The shape of all that is stored.
    pub shape: (usize, usize),
    pub column_major: bool,
    pub analysed: Range<usize>,
    /// The column of the rows' weights, if there is one.
    pub weights: Option<usize>,
}

impl Layout {
    /// The bytes that the array takes.
    pub fn bytes(&self) -> usize {
        self.shape.0 * self.shape.1 * self.element.bytes()
    }

    pub fn analysed_shape(&self) -> (usize, usize) {
        (self.shape.0, self.analysed.len())
    }

    /// The analysed columns of the array at the start of `bytes`.
    pub fn analysed_in<'a>(&self, bytes: &'a [u8]) -> Source<'a> {
        self.view(bytes).columns(self.analysed.clone())
    }

    /// The weights in the array at the start of `bytes`.
    pub fn weights_in(&self, bytes: &[u8]) -> Option<Vec<f64>> {
        let column = self.weights?;
        let mut weights = vec![0.0; self.shape.0];
        let out = MatMut::from_column_major_slice_mut(&mut weights, self.shape.0, 1);
        self.view(bytes).columns(column..column + 1).copy_into(out);
        Some(weights)
    }

    fn view<'a>(&self, bytes: &'a [u8]) -> Source<'a> {
        let (rows, columns) = self.shape;
        let by_rows = |shape| {
            let elements = Elements::row_major(&bytes[..self.bytes()], self.element, shape);
            elements.counted_as(self.precision).source()
        };
        if self.column_major { by_rows((columns, rows)).transposed() } else { by_rows(self.shape) }
    }
}

//! Borrowing other libraries' matrices without a copy.

use crate::{Element, Error, Mat, MatRef, Result, Source};

/// A matrix of any [`Element`] with one sample a row, in any memory order. It is never copied.
///
/// Implemented for faer's matrices, arrays and slices of fixed-size rows, and with their features
/// ndarray's and nalgebra's matrices. For a flat slice use [`row_major`] or [`column_major`].
pub trait AsMatrix {
    /// The type of an entry.
    type Element: Element;
    /// A view of the same memory.
    fn as_matrix(&self) -> MatRef<'_, Self::Element>;
    /// The same view, for the calls that take any kind of rows.
    fn as_source(&self) -> Source<'_> {
        self.as_matrix().into()
    }
}

/// The type of the results for a matrix `M`: `f32` for floats of up to 32 bits, and otherwise `f64`.
pub type FloatOf<M> = <<M as AsMatrix>::Element as Element>::Float;

/// Views `values` as `rows` × `columns`, stored row after row (C order).
pub fn row_major<T>(values: &[T], rows: usize, columns: usize) -> Result<MatRef<'_, T>> {
    if rows.checked_mul(columns) != Some(values.len()) {
        return Err(Error::invalid(
            "the slice's length",
            values.len(),
            format!("{rows} × {columns}"),
        ));
    }
    Ok(MatRef::from_row_major_slice(values, rows, columns))
}

/// Views `values` as `rows` × `columns`, stored column after column (Fortran order).
pub fn column_major<T>(values: &[T], rows: usize, columns: usize) -> Result<MatRef<'_, T>> {
    row_major(values, rows, columns).map(|_| MatRef::from_column_major_slice(values, rows, columns))
}

impl<T: Element> AsMatrix for MatRef<'_, T> {
    type Element = T;
    fn as_matrix(&self) -> MatRef<'_, T> {
        *self
    }
}

impl<T: Element> AsMatrix for Mat<T> {
    type Element = T;
    fn as_matrix(&self) -> MatRef<'_, T> {
        self.as_ref()
    }
}

impl<T: Element, const COLUMNS: usize> AsMatrix for [[T; COLUMNS]] {
    type Element = T;
    fn as_matrix(&self) -> MatRef<'_, T> {
        MatRef::from_row_major_slice(self.as_flattened(), self.len(), COLUMNS)
    }
}

impl<T: Element, const ROWS: usize, const COLUMNS: usize> AsMatrix for [[T; COLUMNS]; ROWS] {
    type Element = T;
    fn as_matrix(&self) -> MatRef<'_, T> {
        self.as_slice().as_matrix()
    }
}

impl<T: Element, const COLUMNS: usize> AsMatrix for Vec<[T; COLUMNS]> {
    type Element = T;
    fn as_matrix(&self) -> MatRef<'_, T> {
        self.as_slice().as_matrix()
    }
}

#[cfg(feature = "ndarray")]
impl<T: Element, S: ndarray::Data<Elem = T>> AsMatrix for ndarray::ArrayBase<S, ndarray::Ix2> {
    type Element = T;
    fn as_matrix(&self) -> MatRef<'_, T> {
        let (rows, columns) = self.dim();
        let strides = self.strides();
        // SAFETY: `Data` guarantees initialised elements at these strides, counted in elements from
        // the first; the view borrows `self`, so nothing writes to them meanwhile.
        unsafe { MatRef::from_raw_parts(self.as_ptr(), rows, columns, strides[0], strides[1]) }
    }
}

#[cfg(feature = "nalgebra")]
impl<T, R, C, S> AsMatrix for nalgebra::Matrix<T, R, C, S>
where
    T: Element + nalgebra::Scalar,
    R: nalgebra::Dim,
    C: nalgebra::Dim,
    S: nalgebra::Storage<T, R, C>,
{
    type Element = T;
    fn as_matrix(&self) -> MatRef<'_, T> {
        let (rows, columns) = self.shape();
        let (down, across) = self.strides();
        // SAFETY: `Storage` guarantees initialised elements at these strides, counted in elements;
        // the view borrows `self`, so nothing writes to them meanwhile.
        unsafe {
            MatRef::from_raw_parts(self.as_ptr(), rows, columns, down as isize, across as isize)
        }
    }
}

//! A dense matrix whose element type is known only at run time.

use faer::{MatMut, MatRef};
use pulp::Arch;

use super::decode::{Decode, Window};
use super::element_type::{ElementType, Reading};
use super::{Real, Source, Target};
use crate::precision::{Precision, Scalar};
use crate::simd::vectorized_for;

/// A view of a dense matrix of any [`ElementType`], with any strides and any alignment.
///
/// It suits memory that another program laid out, such as a mapped file. A matrix whose type is known
/// as the code is compiled needs only [`Source::from`].
///
/// ```
/// use pcalab_linalg::{ElementType, Elements};
///
/// let bytes = [1i16, -2, 3, 400].map(i16::to_ne_bytes);
/// let matrix = Elements::row_major(bytes.as_flattened(), ElementType::I16, (2, 2));
/// assert_eq!(matrix.source().get(1, 1), 400.0);
/// ```
#[derive(Clone, Copy)]
pub struct Elements<'a> {
    /// The first byte of each entry. The pointer is good for the others too.
    starts: MatRef<'a, u8>,
    element: ElementType,
    precision: Precision,
}

impl<'a> Elements<'a> {
    /// The entries in `bytes`, which go row after row, in this machine's byte order.
    ///
    /// # Panics
    /// Unless there are just as many bytes as the shape takes.
    pub fn row_major(bytes: &'a [u8], element: ElementType, shape: (usize, usize)) -> Self {
        let size = element.bytes();
        let row_bytes = shape.1.checked_mul(size).expect("a row fits in memory");
        assert_eq!(shape.0.checked_mul(row_bytes), Some(bytes.len()));
        let strides = (row_bytes as isize, size as isize);
        // SAFETY: the entries at these strides fill the slice, which stays borrowed.
        unsafe { Self::from_raw_parts(bytes.as_ptr(), element, shape, strides) }
    }

    /// The entries from `start` on, with `strides` in bytes from row to row and from column to column.
    ///
    /// # Safety
    /// All the bytes of all the entries must be initialised and lie in one allocation, and nothing may
    /// write to them during `'a`. `start` must not be null.
    pub unsafe fn from_raw_parts(
        start: *const u8,
        element: ElementType,
        (rows, columns): (usize, usize),
        (down, across): (isize, isize),
    ) -> Self {
        // SAFETY: the caller vouches for these bytes, and a byte is always aligned.
        let starts = unsafe { MatRef::from_raw_parts(start, rows, columns, down, across) };
        Self { starts, element, precision: element.precision() }
    }

    /// # Safety
    /// `T` must have the size of `element`, and no padding.
    pub(super) unsafe fn of<T>(matrix: MatRef<'a, T>, element: ElementType) -> Self {
        let in_bytes = |stride: isize| stride.wrapping_mul(size_of::<T>() as isize);
        let strides = (in_bytes(matrix.row_stride()), in_bytes(matrix.col_stride()));
        // SAFETY: these are the entries that `matrix` borrows.
        unsafe { Self::from_raw_parts(matrix.as_ptr().cast(), element, matrix.shape(), strides) }
    }

    pub(super) fn of_floats<T: Real>(matrix: MatRef<'a, T>) -> Self {
        // SAFETY: `Pod` rules out padding, and the size is checked.
        unsafe {
            assert_eq!(size_of::<T>(), T::PRECISION.bytes());
            Self::of(matrix, T::PRECISION.into())
        }
    }

    /// The same entries, counted as another `precision` than [their own](ElementType::precision).
    ///
    /// # Panics
    /// Unless they [fit](ElementType::fits) it.
    pub fn counted_as(self, precision: Precision) -> Self {
        assert!(self.element.fits(precision), "{:?} does not fit {precision}", self.element);
        Self { precision, ..self }
    }

    /// A plain view, if they are aligned numbers of type `T` that count as such.
    pub(super) fn floats<T: Real>(self) -> Option<Source<'a>> {
        let size = size_of::<T>() as isize;
        let start = self.starts.as_ptr().cast::<T>();
        let (rows, columns) = self.shape();
        let (down, across) = (self.starts.row_stride(), self.starts.col_stride());
        let is_of_type = self.element == T::PRECISION.into() && self.precision == T::PRECISION;
        if !is_of_type || !start.is_aligned() || down % size != 0 || across % size != 0 {
            return None;
        }
        // SAFETY: they are the same entries, which have just been found to be aligned and of this type.
        let matrix =
            unsafe { MatRef::from_raw_parts(start, rows, columns, down / size, across / size) };
        Some(T::source(matrix))
    }

    /// [`Decode::decode`] in the instruction set `arch`.
    pub(super) fn decode_for<T: Scalar>(
        self,
        arch: Arch,
        (top, left): (usize, usize),
        tile: MatMut<'_, T>,
    ) {
        let starts = self.starts.submatrix(top, left, tile.nrows(), tile.ncols());
        let widening = if tile.col_stride() == 1 && (tile.ncols() > 1 || tile.row_stride() != 1) {
            Widening { arch, starts, tile }
        } else {
            Widening { arch, starts: starts.transpose(), tile: tile.transpose_mut() }
        };
        self.element.read(widening);
    }
}

impl Decode for Elements<'_> {
    fn shape(&self) -> (usize, usize) {
        self.starts.shape()
    }

    fn precision(&self) -> Precision {
        self.precision
    }

    fn decode(&self, top: usize, left: usize, tile: Target<'_>) {
        match tile {
            Target::F32(tile) => self.decode_for(Arch::new(), (top, left), tile),
            Target::F64(tile) => self.decode_for(Arch::new(), (top, left), tile),
        }
    }

    #[inline]
    fn get(&self, row: usize, column: usize) -> f64 {
        assert!(row < self.starts.nrows() && column < self.starts.ncols());
        self.element.read(OneEntry(self.starts.ptr_at(row, column)))
    }

    fn is_row_major(&self) -> bool {
        self.starts.col_stride().unsigned_abs() <= self.starts.row_stride().unsigned_abs()
    }

    fn can_have_gaps(&self) -> bool {
        self.element.is_float()
    }

    fn bytes_under(&self, Window { rows, columns }: Window) -> Option<MatRef<'_, u8>> {
        let starts = self.starts.get(rows, columns);
        let runs = if self.is_row_major() { starts } else { starts.transpose() };
        let size = self.element.bytes();
        if runs.col_stride() != size as isize {
            return None;
        }
        let (count, length) = (runs.nrows(), runs.ncols() * size);
        // SAFETY: the entries of each run lie side by side, so these are just their bytes.
        Some(unsafe { MatRef::from_raw_parts(runs.as_ptr(), count, length, runs.row_stride(), 1) })
    }
}

/// Reads the entry that starts at an address.
struct OneEntry(*const u8);

impl Reading for OneEntry {
    type Output = f64;

    #[inline(always)]
    fn with<const N: usize>(self, number: impl Fn([u8; N]) -> f64) -> f64 {
        // SAFETY: an entry of `N` bytes starts there.
        number(unsafe { self.0.cast::<[u8; N]>().read() })
    }
}

/// Fills a `tile`, row after row, with the entries that begin at `starts`.
struct Widening<'a, T> {
    arch: Arch,
    starts: MatRef<'a, u8>,
    tile: MatMut<'a, T>,
}

impl<T: Scalar> Reading for Widening<'_, T> {
    type Output = ();

    fn with<const N: usize>(self, number: impl Fn([u8; N]) -> f64) {
        let Self { arch, starts, mut tile } = self;
        let (rows, columns) = tile.shape();
        if starts.col_stride() != N as isize || tile.col_stride() != 1 {
            for (i, row) in tile.row_iter_mut().enumerate() {
                for (j, cell) in row.iter_mut().enumerate() {
                    *cell = T::from_f64(OneEntry(starts.ptr_at(i, j)).with(&number));
                }
            }
            return;
        }
        // Rows that follow each other with no space make one long run, which fills the vectors.
        let is_one_run =
            starts.row_stride() == (columns * N) as isize && tile.row_stride() == columns as isize;
        let (runs, length) = if is_one_run { (1, rows * columns) } else { (rows, columns) };
        vectorized_for(
            arch,
            #[inline(always)]
            || {
                for run in 0..runs {
                    // SAFETY: in both matrices, `length` entries lie side by side from the start of this row.
                    let (entries, cells) = unsafe {
                        (
                            std::slice::from_raw_parts(starts.ptr_at(run, 0).cast(), length),
                            std::slice::from_raw_parts_mut(
                                tile.as_mut().ptr_at_mut(run, 0),
                                length,
                            ),
                        )
                    };
                    for (cell, &entry) in cells.iter_mut().zip(entries) {
                        *cell = T::from_f64(number(entry));
                    }
                }
            },
        );
    }
}

//! Matrices of four entries a byte.

use faer::{MatMut, MatRef};

use super::{CodedLine, Decode, FOUR, Target, Window};
use crate::precision::{Precision, Scalar};

/// Bytes that are borrowed, owned or mapped.
pub trait Codes: AsRef<[u8]> + Send + Sync {}

impl<T: AsRef<[u8]> + Send + Sync> Codes for T {}

/// A matrix of two-bit codes, each of which stands for one of four values.
///
/// The codes fill each byte from its lowest bits. A *line*, which is a row or a column, starts on a new
/// byte. That is how PLINK's `.bed` files hold genotypes, with a column for each variant. The entries
/// count as `f64`, as integers do.
///
/// ```
/// use pcalab_linalg::{Source, TwoBits};
///
/// let copies = [2.0, f64::NAN, 1.0, 0.0];
/// let genotypes = TwoBits::column_major([0b11_10_00, 0b01_11_11], (3, 2), copies).unwrap();
/// let rows = Source::decoded(&genotypes);
/// assert_eq!([rows.get(0, 0), rows.get(1, 0), rows.get(2, 0)], [2.0, 1.0, 0.0]);
/// assert!(rows.get(2, 1).is_nan());
/// ```
pub struct TwoBits<'a> {
    bytes: Box<dyn Codes + 'a>,
    /// The number of lines, and the entries in each.
    lines: usize,
    length: usize,
    is_row_major: bool,
    /// The entries that each byte stands for.
    table: Box<[[f64; FOUR]; 256]>,
}

impl<'a> TwoBits<'a> {
    /// Codes that go row after row, where the code c stands for `values`\[c\] and NaN is a missing value.
    /// It is `None` unless there are ⌈columns/4⌉ `bytes` for each row.
    pub fn row_major(
        bytes: impl Codes + 'a,
        shape: (usize, usize),
        values: [f64; 4],
    ) -> Option<Self> {
        let (lines, length) = shape;
        if lines.checked_mul(length.div_ceil(FOUR)) != Some(bytes.as_ref().len()) {
            return None;
        }
        let entries = |byte: usize| std::array::from_fn(|place| values[(byte >> (2 * place)) & 3]);
        let table = Box::new(std::array::from_fn(entries));
        Some(Self { bytes: Box::new(bytes), lines, length, is_row_major: true, table })
    }

    /// The same for codes that go column after column, with ⌈rows/4⌉ `bytes` for each.
    pub fn column_major(
        bytes: impl Codes + 'a,
        shape: (usize, usize),
        values: [f64; 4],
    ) -> Option<Self> {
        let transpose = Self::row_major(bytes, (shape.1, shape.0), values)?;
        Some(Self { is_row_major: false, ..transpose })
    }

    /// Turns what goes by row and column into what goes by line and place, or back.
    fn oriented<T>(&self, first: T, second: T) -> (T, T) {
        if self.is_row_major { (first, second) } else { (second, first) }
    }

    /// What each code stands for.
    fn values(&self) -> [f64; 4] {
        self.table[0b11_10_01_00]
    }

    fn bytes(&self) -> &[u8] {
        (*self.bytes).as_ref()
    }

    /// The bytes of each line from the `first` on.
    fn lines_from(&self, first: usize) -> impl Iterator<Item = &[u8]> {
        let width = self.length.div_ceil(FOUR);
        self.bytes()[first * width..].chunks(width.max(1))
    }

    fn entry(&self, line: &[u8], place: usize) -> f64 {
        self.table[usize::from(line[place / FOUR])][place % FOUR]
    }

    fn unpack<T: Scalar>(&self, top: usize, left: usize, tile: MatMut<'_, T>) {
        let (first_line, first_place) = self.oriented(top, left);
        let tile = if self.is_row_major { tile } else { tile.transpose_mut() };
        crate::vectorized(
            #[inline(always)]
            || {
                for (cells, line) in tile.row_iter_mut().zip(self.lines_from(first_line)) {
                    if cells.col_stride() == 1 {
                        let cells = cells.try_as_row_major_mut().expect("its stride is 1");
                        self.unpack_run(line, first_place, cells.as_slice_mut());
                    } else {
                        self.unpack_singly(line, first_place, cells.iter_mut());
                    }
                }
            },
        );
    }

    /// Fills `cells` from the place `first` of a `line`, with one look-up for each whole byte.
    #[inline(always)]
    fn unpack_run<T: Scalar>(&self, line: &[u8], first: usize, cells: &mut [T]) {
        let aligned = first.next_multiple_of(FOUR);
        let (head, rest) = cells.split_at_mut(cells.len().min(aligned - first));
        let (fours, tail) = rest.as_chunks_mut::<FOUR>();
        self.unpack_singly(line, first, head.iter_mut());
        self.unpack_singly(line, aligned + FOUR * fours.len(), tail.iter_mut());
        let table = &*self.table;
        for (four, &byte) in fours.iter_mut().zip(&line[aligned / FOUR..]) {
            let [a, b, c, d] = table[usize::from(byte)];
            *four = [T::from_f64(a), T::from_f64(b), T::from_f64(c), T::from_f64(d)];
        }
    }

    #[inline(always)]
    fn unpack_singly<'c, T: Scalar>(
        &self,
        line: &[u8],
        first: usize,
        cells: impl Iterator<Item = &'c mut T>,
    ) {
        for (cell, place) in cells.zip(first..) {
            *cell = T::from_f64(self.entry(line, place));
        }
    }
}

impl Decode for TwoBits<'_> {
    fn shape(&self) -> (usize, usize) {
        self.oriented(self.lines, self.length)
    }

    fn precision(&self) -> Precision {
        Precision::F64
    }

    fn decode(&self, top: usize, left: usize, tile: Target<'_>) {
        match tile {
            Target::F32(tile) => self.unpack(top, left, tile),
            Target::F64(tile) => self.unpack(top, left, tile),
        }
    }

    fn get(&self, row: usize, column: usize) -> f64 {
        let (line, place) = self.oriented(row, column);
        self.entry(&self.bytes()[line * self.length.div_ceil(FOUR)..], place)
    }

    fn is_row_major(&self) -> bool {
        self.is_row_major
    }

    fn can_have_gaps(&self) -> bool {
        !self.values().iter().all(|value| value.is_finite())
    }

    fn coded_line(&self, line: usize) -> Option<CodedLine<'_>> {
        let width = self.length.div_ceil(FOUR);
        Some(CodedLine { bytes: &self.bytes()[line * width..][..width], values: self.values() })
    }

    fn bytes_under(&self, Window { rows, columns }: Window) -> Option<MatRef<'_, u8>> {
        let (lines, places) = self.oriented(rows, columns);
        let all =
            MatRef::from_row_major_slice(self.bytes(), self.lines, self.length.div_ceil(FOUR));
        Some(all.get(lines, places.start / FOUR..places.end.div_ceil(FOUR)))
    }
}

//! The arrays that `scipy.sparse.save_npz` writes.

use std::ops::Range;

use pcalab::{ElementType, Real};

use super::annotated::{Axes, Stored};
use super::array::Array;
use super::damaged;
use super::sparse::{self, Lines, Outline, Run, SORTING_BYTES};
use crate::block::Opened;
use crate::error::Step;
use crate::options::ReadOptions;

/// Gives the file's array of a name.
pub type Arrays<'a> = dyn FnMut(&str) -> Step<Array> + 'a;

pub fn open(arrays: &mut Arrays<'_>, options: &ReadOptions) -> Step<Opened> {
    let mut format = arrays("format")?.bytes(0, 1)?;
    format.retain(|&byte| byte != 0);
    let sides = Column::of(arrays("shape")?)?;
    if sides.len() != 2 {
        return Err("its sparse array does not have two dimensions".into());
    }
    let sides = sides.numbers::<f64>(0..2)?;
    let shape = (sides[0] as usize, sides[1] as usize);
    match &format[..] {
        b"csr" | b"csc" => {
            let array = |name: &str| Column::of(arrays(name)?);
            sparse::open_compressed(shape, format == b"csr", array, || Ok(Axes::default()), options)
        }
        b"coo" => open_coordinates(shape, arrays, options),
        _ => Err("its sparse format is not CSR, CSC or COO; save `x.tocsr()`".into()),
    }
}

/// All the entries of an array, in the order in which they are stored.
struct Column {
    array: Array,
    element: ElementType,
}

impl Column {
    fn of(array: Array) -> Step<Box<dyn Stored>> {
        Ok(Box::new(Self { element: array.element()?, array }))
    }
}

impl Stored for Column {
    fn shape(&self) -> (usize, usize) {
        (self.array.shape.iter().fold(1, |count, &side| side.saturating_mul(count)), 1)
    }

    fn element(&self) -> ElementType {
        self.element
    }

    fn bytes(&self, rows: Range<usize>, _: Range<usize>) -> Step<Vec<u8>> {
        let mut bytes = self.array.bytes(rows.start, rows.len())?;
        if self.array.is_swapped {
            bytes.chunks_exact_mut(self.element.bytes()).for_each(<[u8]>::reverse);
        }
        Ok(bytes)
    }
}

/// The row and the column of each entry.
enum Places {
    Apart(Box<dyn Stored>, Box<dyn Stored>),
    /// `coords`, which has all the rows and then all the columns, unless they go `in_pairs`.
    Together {
        both: Box<dyn Stored>,
        in_pairs: bool,
    },
}

struct Coordinates {
    shape: (usize, usize),
    by_rows: bool,
    places: Places,
    values: Box<dyn Stored>,
}

fn open_coordinates(
    shape: (usize, usize),
    arrays: &mut Arrays<'_>,
    options: &ReadOptions,
) -> Step<Opened> {
    sparse::check_sides(shape, options)?;
    let values = Column::of(arrays("data")?)?;
    let entries = values.len();
    let places = match arrays("coords") {
        Ok(both) => Places::Together { in_pairs: both.column_major, both: Column::of(both)? },
        Err(_) => Places::Apart(Column::of(arrays("row")?)?, Column::of(arrays("col")?)?),
    };
    let fits = match &places {
        Places::Apart(rows, columns) => rows.len() == entries && columns.len() == entries,
        Places::Together { both, .. } => both.len() == 2 * entries,
    };
    if !fits {
        return Err(damaged(".npz", "its indices do not fit its data"));
    }
    let by_rows = !options.transpose;
    let outline = Outline {
        shape,
        by_rows,
        entries,
        precision: values.element().precision(),
        is_in_order: false,
        spare_bytes: SORTING_BYTES,
        seconds_an_entry: 0.0,
    };
    sparse::open(outline, Coordinates { shape, by_rows, places, values }, Axes::default(), options)
}

impl Lines for Coordinates {
    /// All of them.
    fn next<T: Real>(&mut self, count: usize, _: usize) -> Step<Run<T>> {
        let entries = self.values.len();
        let (rows, columns): (Vec<u32>, Vec<u32>) = match &self.places {
            Places::Apart(rows, columns) => {
                (rows.indices(0..entries)?, columns.indices(0..entries)?)
            }
            Places::Together { both, in_pairs: false } => {
                (both.indices(0..entries)?, both.indices(entries..2 * entries)?)
            }
            Places::Together { both, in_pairs: true } => {
                both.indices(0..2 * entries)?.chunks(2).map(|pair| (pair[0], pair[1])).unzip()
            }
        };
        let mut places = rows.iter().zip(&columns).map(|(&i, &j)| (i as usize, j as usize));
        if let Some(place) = places.find(|&(i, j)| i >= self.shape.0 || j >= self.shape.1) {
            return Err(sparse::outside(place, self.shape));
        }
        let (lines, indices) = if self.by_rows { (rows, columns) } else { (columns, rows) };
        Ok(Run::of_coordinates(count, &lines, indices, self.values.numbers(0..entries)?))
    }
}

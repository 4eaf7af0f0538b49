//! The arrays that `scipy.sparse.save_npz` writes.

use pcalab::{Precision, Scalar};

use super::array::Array;
use super::damaged;
use super::sparse::{self, SPARSE_READING_BYTES};
use crate::block::Opened;
use crate::error::Step;
use crate::options::ReadOptions;

/// The numbers that are converted at a time.
const BLOCK: usize = 1 << 16;

/// Gives the file's array of a name.
pub type Arrays<'a> = dyn FnMut(&str) -> Step<Array> + 'a;

pub fn open(arrays: &mut Arrays<'_>, options: &ReadOptions) -> Step<Opened> {
    let data = arrays("data")?;
    match data.element()?.precision() {
        Precision::F32 => open_as::<f32>(data, arrays, options),
        Precision::F64 => open_as::<f64>(data, arrays, options),
    }
}

fn open_as<T: Scalar>(data: Array, arrays: &mut Arrays<'_>, options: &ReadOptions) -> Step<Opened> {
    let mut format = arrays("format")?.bytes(0, 1)?;
    format.retain(|&byte| byte != 0);
    let side = |number: f64| whole(number) as usize;
    let [rows, columns] = numbers(arrays("shape")?, side, options)?[..] else {
        return Err("its sparse array does not have two dimensions".into());
    };
    let shape = (rows, columns);
    let count = length(&data);
    let bytes_an_entry = match &format[..] {
        b"coo" => SPARSE_READING_BYTES,
        b"csr" | b"csc" => (size_of::<u32>() + size_of::<T>()) as f64,
        _ => return Err("its sparse format is not CSR, CSC or COO; save `x.tocsr()`".into()),
    };
    sparse::check_room(shape, count, bytes_an_entry, options)?;
    let values = numbers(data, T::from_f64, options)?;
    if format == b"coo" {
        let places = indices(arrays("row")?, count, options)?.into_iter();
        let places: Vec<_> = places.zip(indices(arrays("col")?, count, options)?).collect();
        let entries = places.iter().zip(&values);
        let entries = entries.map(|(&(i, j), &value)| (i as usize, j as usize, value.into()));
        return sparse::open(shape, entries, T::PRECISION, options);
    }
    let pointers = numbers(arrays("indptr")?, whole, options)?;
    let ends = (pointers.first(), pointers.last());
    if !pointers.is_sorted() || ends != (Some(&0), Some(&(count as u64))) {
        return Err(damaged(".npz", "its indptr does not fit its data"));
    }
    let indices = indices(arrays("indices")?, count, options)?;
    sparse::open_compressed(shape, format == b"csr", (pointers, indices, values), options)
}

/// A pointer or an index. One that is negative becomes too large for any matrix.
fn whole(number: f64) -> u64 {
    if number >= 0.0 { number as u64 } else { u64::MAX }
}

fn length(array: &Array) -> usize {
    array.shape.iter().fold(1, |count, &side| count.saturating_mul(side))
}

/// An `array` that has an index for each of `count` entries.
fn indices(array: Array, count: usize, options: &ReadOptions) -> Step<Vec<u32>> {
    if length(&array) != count {
        return Err(damaged(".npz", "its indices do not fit its data"));
    }
    numbers(array, |number| whole(number).try_into().unwrap_or(u32::MAX), options)
}

/// All the numbers in an `array`, each put through `convert`.
fn numbers<T>(array: Array, convert: impl Fn(f64) -> T, options: &ReadOptions) -> Step<Vec<T>> {
    let count = length(&array);
    options.check_room(count.saturating_mul(size_of::<T>()), &format!("its {count} entries"))?;
    let mut numbers = Vec::with_capacity(count);
    for first in (0..count).step_by(BLOCK) {
        numbers.extend(array.numbers(first, BLOCK.min(count - first))?.into_iter().map(&convert));
    }
    Ok(numbers)
}

//! Compressed rows or columns, whatever the types of their arrays.

use std::borrow::Cow;
use std::ops::Range;

use bytemuck::{Pod, cast, cast_slice};

use super::arrays::Arrays;
use crate::precision::{Precision, Scalar};

/// An integer of 32 or 64 bits, as the pointers and indices of a sparse matrix are.
pub trait SparseIndex: Pod + Sync + TryInto<usize> + TryInto<u32> {
    /// The largest value.
    const LARGEST: u64;
}

macro_rules! impl_sparse_index {
    ($($type:ty),*) => {$(
        impl SparseIndex for $type {
            const LARGEST: u64 = <$type>::MAX as u64;
        }
    )*};
}

impl_sparse_index!(i32, u32, i64, u64, usize);

#[derive(Clone, Debug)]
pub(super) enum Indices<'a> {
    Narrow(Cow<'a, [u32]>),
    Wide(Cow<'a, [u64]>),
}

impl<'a> Indices<'a> {
    pub fn new<I: SparseIndex>(indices: &'a [I]) -> Self {
        if size_of::<I>() == size_of::<u32>() {
            Self::Narrow(cast_slice(indices).into())
        } else {
            Self::Wide(cast_slice(indices).into())
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Narrow(indices) => indices.len(),
            Self::Wide(indices) => indices.len(),
        }
    }

    #[inline(always)]
    pub fn get(&self, place: usize) -> usize {
        match self {
            Self::Narrow(indices) => indices[place] as usize,
            Self::Wide(indices) => usize::try_from(indices[place]).unwrap_or(usize::MAX),
        }
    }

    /// The first of some `places`, whose indices ascend, with an index of at least `bound`.
    #[inline]
    pub fn first_from(&self, places: Range<usize>, bound: usize) -> usize {
        let start = places.start;
        let below = match self {
            Self::Narrow(indices) => indices[places].partition_point(|&at| (at as usize) < bound),
            Self::Wide(indices) => indices[places].partition_point(|&at| at < bound as u64),
        };
        start + below
    }

    /// The one of some `places` that has this `index`, in whatever order they come.
    pub fn find(&self, places: Range<usize>, index: usize) -> Option<usize> {
        let start = places.start;
        let found = match self {
            Self::Narrow(indices) => indices[places].iter().position(|&at| at as usize == index),
            Self::Wide(indices) => indices[places].iter().position(|&at| at == index as u64),
        };
        Some(start + found?)
    }

    /// Those at some `places` in 32 bits: where they lie, or else in `buffer`.
    #[inline(always)]
    pub fn narrow<'s>(&'s self, places: Range<usize>, buffer: &'s mut Vec<u32>) -> &'s [u32] {
        match self {
            Self::Narrow(indices) => &indices[places],
            Self::Wide(indices) => converted(&indices[places], buffer, |index| index as u32),
        }
    }
}

#[derive(Clone, Debug)]
pub(super) enum Values<'a> {
    F32(Cow<'a, [f32]>),
    F64(Cow<'a, [f64]>),
}

impl<'a> Values<'a> {
    pub fn new<T: Scalar>(values: Cow<'a, [T]>) -> Self {
        match (T::PRECISION, values) {
            (Precision::F32, Cow::Borrowed(values)) => Self::F32(cast_slice(values).into()),
            (Precision::F64, Cow::Borrowed(values)) => Self::F64(cast_slice(values).into()),
            (Precision::F32, Cow::Owned(values)) => {
                Self::F32(values.into_iter().map(cast).collect())
            }
            (Precision::F64, Cow::Owned(values)) => {
                Self::F64(values.into_iter().map(cast).collect())
            }
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::F32(values) => values.len(),
            Self::F64(values) => values.len(),
        }
    }

    pub fn precision(&self) -> Precision {
        match self {
            Self::F32(_) => Precision::F32,
            Self::F64(_) => Precision::F64,
        }
    }

    #[inline(always)]
    pub fn get(&self, place: usize) -> f64 {
        match self {
            Self::F32(values) => values[place].into(),
            Self::F64(values) => values[place],
        }
    }

    /// Those at some `places` as numbers of type `W`: where they lie, or else in `buffer`.
    #[inline(always)]
    pub fn typed<'s, W: Scalar>(&'s self, places: Range<usize>, buffer: &'s mut Vec<W>) -> &'s [W] {
        match (self, W::PRECISION) {
            (Self::F32(values), Precision::F32) => cast_slice(&values[places]),
            (Self::F64(values), Precision::F64) => cast_slice(&values[places]),
            (Self::F32(values), _) => converted(&values[places], buffer, |x| W::from_f64(x.into())),
            (Self::F64(values), _) => converted(&values[places], buffer, W::from_f64),
        }
    }
}

#[inline(always)]
fn converted<'s, A: Copy, B: Pod>(
    given: &[A],
    buffer: &'s mut Vec<B>,
    convert: impl Fn(A) -> B,
) -> &'s [B] {
    if buffer.len() < given.len() {
        buffer.resize(given.len(), B::zeroed());
    }
    for (copy, &number) in buffer.iter_mut().zip(given) {
        *copy = convert(number);
    }
    &buffer[..given.len()]
}

/// The stored entries of each row, or of each column. A place is a position in their arrays.
#[derive(Clone, Debug)]
pub(super) struct Lines<'a> {
    /// The first place of each line, and the end of the last.
    pub starts: Indices<'a>,
    pub indices: Indices<'a>,
    pub values: Values<'a>,
    /// The cells in a line, stored or not.
    pub length: usize,
}

impl Lines<'_> {
    /// `count` lines of `length` with ascending indices, from (line, index, value) in any order.
    pub fn sorted(
        (count, length): (usize, usize),
        entries: impl Iterator<Item = (usize, usize, f64)> + Clone,
        precision: Precision,
    ) -> Self {
        match precision {
            Precision::F32 => Self::owning(Arrays::<f32>::new(count, entries).tidied(), length),
            Precision::F64 => Self::owning(Arrays::<f64>::new(count, entries).tidied(), length),
        }
    }

    fn owning<T: Scalar>(arrays: Arrays<T>, length: usize) -> Self {
        Self {
            starts: Indices::Wide(arrays.starts.into_iter().map(|start| start as u64).collect()),
            indices: Indices::Narrow(arrays.indices.into()),
            values: Values::new(Cow::Owned(arrays.values)),
            length,
        }
    }

    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    /// The entries in all the lines.
    pub fn entry_count(&self) -> usize {
        self.starts.get(self.count())
    }

    #[inline(always)]
    pub fn places(&self, line: usize) -> Range<usize> {
        self.starts.get(line)..self.starts.get(line + 1)
    }

    /// The index and the value at a `place`.
    #[inline(always)]
    pub fn entry(&self, place: usize) -> (usize, f64) {
        (self.indices.get(place), self.values.get(place))
    }

    /// Every (line, index, value).
    pub fn all_entries(&self) -> impl Iterator<Item = (usize, usize, f64)> + Clone {
        (0..self.count()).flat_map(move |line| {
            let entries = self.places(line).map(|place| self.entry(place));
            entries.map(move |(index, value)| (line, index, value))
        })
    }
}

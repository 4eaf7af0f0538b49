//! A dense array in a file. Its entries stay as they are stored for as long as they need no treatment:
//! mapped if they fit in memory, and otherwise a slab of rows at a time.

use memmap2::Mmap;
use pcalab::{MatMut, MatRef, Source};

use super::array::Array;
use super::slabs::Slabs;
use crate::block::{Block, Blocks, Numbers, Opened, Slab};
use crate::error::Step;
use crate::layout::Layout;
use crate::matrix::{Matrix, Storage};
use crate::message::{ReadMessage, ReadRemedy};
use crate::options::{Missing, ReadOptions, numeric_codes};
use crate::origin::unreadable;
use crate::rows::RowName;
use crate::selection::Selection;
use crate::table::{Names, default_name};
use crate::weights;

/// The cells that are converted at a time.
const BLOCK_CELLS: usize = 1 << 20;
/// The memory that each column takes however few rows are read: its position, and one number.
const BYTES_A_COLUMN: usize = size_of::<usize>() + size_of::<f64>();

pub fn open(mut array: Array, options: &ReadOptions) -> Step<Opened> {
    if options.allows_vector && array.shape.len() == 1 {
        array.shape.push(1);
    }
    let &[rows, columns] = &array.shape[..] else {
        return Err(ReadMessage::new(
            format!("its shape is {:?}, but PCA needs two dimensions", array.shape),
            [ReadRemedy::other("reshape it to one sample a row")],
        ));
    };
    if rows == 0 || columns == 0 {
        return Err(format!("its shape is {rows} × {columns}, so it holds no data").into());
    }
    let element = array.element()?;
    let mut shape = (rows, columns);
    if options.transpose {
        shape = (columns, rows);
        array.column_major = !array.column_major;
    }
    options.check_room(shape.1.saturating_mul(BYTES_A_COLUMN), "a single row")?;
    let selection = Selection::of_unnamed(options, shape.1)?;

    let fits = |layout: &Layout| options.memory.is_none_or(|limit| layout.bytes() as u64 <= limit);
    let (whole, slabs) = match untreated_layout(&array, shape, &selection, options)? {
        Some(layout) if fits(&layout) => (mapped(&array, layout, options)?, None),
        Some(layout) => (None, Some(Slabs::new(layout, options.room()))),
        None => (None, None),
    };
    let numbers = whole.unwrap_or_else(|| {
        let precision = element.precision();
        let codes = numeric_codes(&options.codes);
        let codes = codes.into_iter().map(|code| precision.round(code)).collect();
        let used = selection.used.clone();
        let entry_bytes = element.bytes();
        let blocks = ArrayBlocks { array, entry_bytes, shape, used, codes, slabs, done: 0 };
        Numbers::Blocks(Box::new(blocks), precision)
    });
    let categorical = selection.categorical;
    Ok(Opened { columns: Names::Positions(selection.used), categorical, numbers })
}

/// How the entries lie in the file, if they are wanted just as they are, and in one run of columns.
fn untreated_layout(
    array: &Array,
    shape: (usize, usize),
    selection: &Selection,
    options: &ReadOptions,
) -> Step<Option<Layout>> {
    let element = array.element()?;
    let precision = options.precision.unwrap_or(element.precision());
    let first = selection.analysed()[0];
    let analysed = first..first + selection.analysed().len();
    let is_untreated = selection.analysed().iter().copied().eq(analysed.clone())
        && selection.categorical == 0
        && options.codes.is_empty()
        && options.missing != Missing::Drop;
    if !is_untreated || !element.fits(precision) || array.is_swapped {
        return Ok(None);
    }
    let column_major = array.column_major;
    Ok(Some(Layout {
        element,
        precision,
        shape,
        column_major,
        analysed,
        weights: selection.weights,
    }))
}

/// The numbers where they lie in the file, unless they have gaps to be treated.
fn mapped(array: &Array, layout: Layout, options: &ReadOptions) -> Step<Option<Numbers>> {
    // SAFETY: the map is only read, and every bit pattern is a valid entry. As with any mapped
    // file, another program must not shorten it meanwhile.
    let map = unsafe { Mmap::map(&array.file) }.map_err(unreadable)?;
    let start = array.start as usize;
    let weights = layout.weights_in(&map[start..]);
    if let Some((column, weights)) = layout.weights.zip(weights.as_ref()) {
        weights::check(weights, &default_name(column), RowName::at)?;
    }
    let shape = layout.analysed_shape();
    let matrix = Matrix::new(Storage::Mapped { map, start, layout }, shape);
    // Gaps that are allowed must be counted, and empty rows set aside, as in any other file.
    if options.missing != Missing::Refuse && matrix.source().has_gaps() {
        return Ok(None);
    }
    Ok(Some(Numbers::Ready(Slab::unlabelled(matrix, weights), Vec::new())))
}

struct ArrayBlocks {
    array: Array,
    entry_bytes: usize,
    shape: (usize, usize),
    used: Vec<usize>,
    codes: Vec<f64>,
    /// It is given up at the first gap.
    slabs: Option<Slabs>,
    /// The rows that have been read.
    done: usize,
}

impl ArrayBlocks {
    /// The used cells of the next `count` rows, from an array that is stored column after column.
    fn read_by_columns(&mut self, count: usize) -> Step<Vec<f64>> {
        let width = self.used.len();
        let mut by_columns = Vec::with_capacity(count * width);
        for &column in &self.used {
            by_columns.extend(self.array.numbers(column * self.shape.0 + self.done, count)?);
        }
        let mut values = vec![0.0; count * width];
        Source::F64(MatRef::from_column_major_slice(&by_columns, count, width))
            .copy_into(MatMut::from_row_major_slice_mut(&mut values, count, width));
        Ok(values)
    }

    /// The used cells of the next `count` rows, from an array that is stored row after row.
    fn read_by_rows(&mut self, count: usize) -> Step<Vec<f64>> {
        let columns = self.shape.1;
        let all = self.array.numbers(self.done * columns, count * columns)?;
        if self.used.iter().copied().eq(0..columns) {
            return Ok(all);
        }
        Ok(all.chunks(columns).flat_map(|row| self.used.iter().map(|&j| row[j])).collect())
    }
}

impl Blocks for ArrayBlocks {
    fn next(&mut self) -> Step<Option<Block>> {
        let (rows, columns) = self.shape;
        let count = BLOCK_CELLS.div_ceil(columns).min(rows - self.done);
        if count == 0 {
            return Ok(None);
        }
        let values = if self.array.column_major {
            self.read_by_columns(count)?
        } else {
            self.read_by_rows(count)?
        };
        self.done += count;
        let mut block = Block { values, ..Block::default() };
        block.mark_gaps(&self.codes);
        Ok(Some(block))
    }

    fn rows_in_slabs(&self) -> Option<usize> {
        self.slabs.as_ref().map(|_| self.shape.0)
    }

    fn next_slab(&mut self) -> Step<Option<Slab>> {
        let Some(slabs) = &mut self.slabs else { return Ok(None) };
        let slab = slabs.read(&self.array, self.done)?;
        match &slab {
            Some(slab) => self.done += slab.matrix.source().shape().0,
            None => self.slabs = None,
        }
        Ok(slab)
    }

    fn seconds_a_cell(&self) -> f64 {
        self.entry_bytes as f64 / pcalab::Rates::DISK
    }
}

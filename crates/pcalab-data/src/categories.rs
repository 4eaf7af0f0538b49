//! Turns columns of categories into columns of zeros and ones.

use pcalab::{Categorical, Mat, MatRef, Source};

use crate::block::Block;
use crate::error::Step;
use crate::options::ReadOptions;
use crate::table::Names;

/// The memory that a coded cell takes: once in its own column's indicators, and once in the table.
const BYTES_A_CODED_CELL: usize = 2 * size_of::<f64>();

/// A column of categories with its cells, where `None` is a missing value.
#[derive(Clone, Debug)]
pub struct CategoryColumn {
    /// Its name and its levels.
    pub categorical: Categorical,
    /// One for each row.
    pub cells: Vec<Option<String>>,
}

/// A table of mixed data as it is analysed, row after row: the n × d `numbers`, and then an indicator
/// for each level of each of the `columns`. All the indicators of a missing cell are NaN.
pub fn with_indicators(
    numbers: Source<'_>,
    columns: &[CategoryColumn],
) -> pcalab::Result<Vec<f64>> {
    let (rows, numeric) = numbers.shape();
    let mut coded: Vec<Mat<f64>> = Vec::new();
    for CategoryColumn { categorical, cells } in columns {
        if cells.len() != rows {
            let name = format!("the number of cells in `{}`", categorical.name);
            return Err(pcalab::Error::invalid(name, cells.len(), rows));
        }
        coded.push(categorical.indicators(cells)?);
    }
    let width = numeric + coded.iter().map(Mat::ncols).sum::<usize>();
    let mut values = Vec::with_capacity(rows * width);
    for row in 0..rows {
        values.extend((0..numeric).map(|column| numbers.get(row, column)));
        for indicators in &coded {
            values.extend(indicators.row(row).iter());
        }
    }
    Ok(values)
}

/// Codes the last `count` of the `names` in `block`, by the levels in `options` or else by their own.
pub(crate) fn code(
    block: &mut Block,
    names: &mut Names,
    count: usize,
    options: &ReadOptions,
) -> Step<Vec<Categorical>> {
    if count == 0 {
        return Ok(Vec::new());
    }
    let width = names.len();
    let rows = block.values.len() / width;
    let numeric = width - count;
    let mut coded_names: Vec<String> = (0..numeric).map(|column| names.name(column)).collect();
    let mut columns = Vec::new();
    for place in numeric..width {
        let cells = cells_of(block, names, place);
        let categorical = match options.levels.get(place - numeric) {
            Some(known) => known.clone(),
            None => {
                Categorical::of(&names.name(place), &cells).map_err(|error| error.to_string())?
            }
        };
        coded_names.extend(categorical.indicator_names());
        columns.push(CategoryColumn { categorical, cells });
    }
    let bytes = rows.saturating_mul(BYTES_A_CODED_CELL * coded_names.len());
    options.check_room(bytes, "a column for each category")?;

    let numbers = MatRef::from_row_major_slice(&block.values, rows, width).subcols(0, numeric);
    let coded = with_indicators(Source::F64(numbers), &columns);
    block.values =
        coded.map_err(|error| error_as_in_file(block, &columns).unwrap_or(error).to_string())?;
    *names = Names::Header(coded_names.into());
    Ok(columns.into_iter().map(|column| column.categorical).collect())
}

/// The cells of the column at `place`. One of words comes as a label, and its numbers only mark
/// which cells are missing.
fn cells_of(block: &Block, names: &Names, place: usize) -> Vec<Option<String>> {
    let name = names.name(place);
    let words = block.labels.iter().find(|label| label.name == name);
    let cell = |(row, values): (usize, &[f64])| match words {
        _ if values[place].is_nan() => None,
        Some(words) => Some(words.cells[row].clone()),
        None => Some(values[place].to_string()),
    };
    block.values.chunks(names.len()).enumerate().map(cell).collect()
}

/// The error for an unknown level counts rows, so it is raised again with each cell where the file has it.
fn error_as_in_file(block: &Block, columns: &[CategoryColumn]) -> Option<pcalab::Error> {
    columns.iter().find_map(|CategoryColumn { categorical, cells }| {
        let mut placed = vec![None; block.numbering.number(cells.len())];
        for (row, cell) in cells.iter().enumerate() {
            placed[block.numbering.number(row) - 1].clone_from(cell);
        }
        categorical.indicators(&placed).err()
    })
}

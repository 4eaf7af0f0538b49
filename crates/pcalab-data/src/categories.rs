//! Turns the columns of categories, which come last, into columns of zeros and ones.

use pcalab::Categorical;

use crate::ReadOptions;
use crate::error::Step;
use crate::formats::Block;
use crate::table::Names;

/// Codes the last `count` of the `columns` in `block`, by the levels in `options` or else by their own.
///
/// A column of words comes as a label, and its numbers only mark its gaps.
pub fn encode(
    block: &mut Block,
    columns: &mut Names,
    count: usize,
    options: &ReadOptions,
) -> Step<Vec<Categorical>> {
    let (width, mut categories, mut coded) = (columns.len(), Vec::new(), Vec::new());
    let (rows, numeric) = (block.values.len() / width, width - count);
    let mut names: Vec<String> = (0..numeric).map(|j| columns.name(j)).collect();
    for j in numeric..width {
        let name = columns.name(j);
        let label = block.labels.iter().find(|label| label.name == name);
        let cell = |i: usize| {
            let value = Some(block.values[i * width + j]).filter(|value| !value.is_nan())?;
            Some(label.map_or_else(|| value.to_string(), |label| label.cells[i].clone()))
        };
        let cells: Vec<Option<String>> = (0..rows).map(cell).collect();
        let known = options.levels.get(j - numeric).cloned();
        let column = known
            .map_or_else(|| Categorical::of(&name, &cells), Ok)
            .map_err(|error| error.to_string())?;
        names.extend(column.indicator_names());
        options.check_room(rows.saturating_mul(16 * names.len()), "a column for each category")?;
        // The error counts rows, so it is raised again with each cell where the file has it.
        let as_in_file = |error: pcalab::Error| {
            let mut placed = vec![None; block.numbering.number(rows)];
            for (row, cell) in cells.iter().enumerate() {
                placed[block.numbering.number(row) - 1].clone_from(cell);
            }
            column.indicators(&placed).err().unwrap_or(error).to_string()
        };
        coded.push(column.indicators(&cells).map_err(as_in_file)?);
        categories.push(column);
    }
    let row = |i: usize| {
        block.values[i * width..][..numeric]
            .iter()
            .chain(coded.iter().flat_map(move |indicators| indicators.row(i).iter()))
    };
    block.values = (0..rows).flat_map(row).copied().collect();
    *columns = Names::Header(names);
    Ok(categories)
}

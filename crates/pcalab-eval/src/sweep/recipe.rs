//! From a generator's keys to its recipe. `docs/generators.md` describes them.

use pcalab_data::{Planting, Recipe};
use toml::{Table, Value};

use super::grid;

/// The keys that every generator takes.
const COMMON_KEYS: [&str; 8] =
    ["shape", "rows", "columns", "offset", "noise", "corrupt_cells", "corrupt_rows", "corruption"];

/// The recipe that has these `keys`, which are those of a generator in a spec, with one value each.
pub fn recipe_of(keys: &Table) -> Result<Recipe, String> {
    if let Some((key, _)) = keys.iter().find(|(key, value)| grid::along(key, value).len() > 1) {
        return Err(format!(
            "`{key}` must have one value, since only a sweep takes a list of them"
        ));
    }
    recipe(grid::points(keys)?.remove(0), &[])
}

/// The recipe at one `point` of a grid. The `other_keys` of its table are only for the message.
pub(super) fn recipe(mut point: Table, other_keys: &[&str]) -> Result<Recipe, String> {
    let stated = grid::assignments(&grid::cells(&point));
    let is_spectrum = point.get("generator").and_then(Value::as_str) == Some("spectrum");
    if let Some(shape) = point.remove("shape") {
        if point.contains_key("rows") || point.contains_key("columns") {
            return Err("give either `shape`, or `rows` and `columns`".into());
        }
        let (rows, columns) = sides(&shape).ok_or_else(|| {
            format!(r#"`shape` holds {shape}, but must be text such as "2000x50""#)
        })?;
        point.extend([("rows".into(), rows), ("columns".into(), columns)]);
    }
    if !(point.contains_key("rows") && point.contains_key("columns")) {
        return Err(r#"give a `shape` such as "2000x50", or `rows` and `columns`"#.into());
    }
    let recipe: Recipe = point.try_into().map_err(|error: toml::de::Error| {
        let planting: &[&str] = if is_spectrum { &Planting::KEYS } else { &[] };
        let keys = [planting, &COMMON_KEYS, other_keys].concat().join(", ");
        format!("{}, in{stated}; a generator also takes {keys}", error.message())
    })?;
    recipe.check().map_err(|error| error.to_string())?;
    Ok(recipe)
}

/// The rows and the columns in a shape such as "2000x50".
fn sides(shape: &Value) -> Option<(Value, Value)> {
    let side = |text: &str| text.trim().replace('_', "").parse().ok().map(Value::Integer);
    let (rows, columns) = shape.as_str()?.split_once(['x', 'X', '×'])?;
    Some((side(rows)?, side(columns)?))
}

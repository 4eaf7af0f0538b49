//! Classes, and folds that keep their proportions.

use pcalab::{Categorical, Error, Result, text};
use pcalab_linalg::random::Random;

/// More labels than this, with a fraction among them, are taken for measurements.
const MOST_FRACTIONAL: usize = 20;
const FEWEST_ROWS: usize = 6;
const MOST_FOLDS: usize = 100;

/// A column of labels, as numbers from 0.
#[derive(Clone, Debug)]
pub struct Classes {
    /// Each label once, in order.
    pub names: Vec<String>,
    /// Each row's place among them.
    pub of_rows: Vec<usize>,
}

impl Classes {
    /// The most classes that there may be.
    pub const MOST: usize = 1000;

    /// Whether `cell` is a gap. Words such as `None` and `missing` may well be classes.
    pub fn is_missing(cell: &str) -> bool {
        ["", "?", "NA", "N/A", "#N/A", "NaN", "nan", "<NA>", "null", "NULL"].contains(&cell.trim())
    }

    /// Refuses gaps, and a column that looks like measurements or ids. `1` and `1.0` are one class.
    pub fn new(cells: &[impl AsRef<str>]) -> Result<Self> {
        if let Some(row) = cells.iter().position(|cell| Self::is_missing(cell.as_ref())) {
            let name = format!("the target of row {} (counting from 1)", row + 1);
            return Err(Error::invalid(name, "missing", "given; fill it in or drop such rows"));
        }
        let names = Categorical::levels("the target", cells.iter().map(AsRef::as_ref))?;
        let most = (cells.len() / 2).clamp(2, Self::MOST);
        let is_measured = names.len() > MOST_FRACTIONAL
            && names
                .iter()
                .any(|name| name.parse::<f64>().is_ok_and(|number| number.fract() != 0.0));
        if is_measured || !(2..=most).contains(&names.len()) {
            let allowed = format!(
                "from 2 to {} classes; group any measurement into ranges first",
                if is_measured { MOST_FRACTIONAL } else { most }
            );
            return Err(Error::invalid(
                "the target",
                text::count(names.len(), "different value"),
                allowed,
            ));
        }
        let place = |level: String| names.partition_point(|name| *name < level);
        Ok(Self {
            of_rows: cells.iter().map(|cell| place(Categorical::level(cell.as_ref()))).collect(),
            names,
        })
    }
}

/// One split of the rows. Both parts are ascending.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fold {
    /// The rows that are fitted.
    pub training: Vec<usize>,
    /// The rows that are scored.
    pub held_out: Vec<usize>,
}

impl Fold {
    /// Shuffles the rows of each of the `classes`, and deals them out in turn to `count` folds.
    pub fn stratified(classes: &[usize], count: usize, seed: u64) -> Result<Vec<Self>> {
        let rows = classes.len();
        if rows < FEWEST_ROWS {
            return Err(Error::invalid(
                "the number of rows",
                rows,
                format!("at least {FEWEST_ROWS} for cross-validation"),
            ));
        } else if !(2..=rows.min(MOST_FOLDS)).contains(&count) {
            return Err(Error::invalid(
                "the number of folds",
                count,
                format!("from 2 to {}", rows.min(MOST_FOLDS)),
            ));
        }
        let mut order = Random::new(seed).shuffled(rows);
        order.sort_by_key(|&row| classes[row]);
        let mut folds = vec![0; rows];
        for (place, &row) in order.iter().enumerate() {
            folds[row] = place % count;
        }
        let fold = |fold: usize| {
            let (held_out, training) = (0..rows).partition(|&row| folds[row] == fold);
            Self { training, held_out }
        };
        Ok((0..count).map(fold).collect())
    }

    /// The fold with at most `most` rows in each part, chosen at random.
    pub(super) fn thinned(&self, most: usize) -> Self {
        let thin = |rows: &[usize]| picked(rows, &Random::new(0).subset(rows.len(), most));
        Self { training: thin(&self.training), held_out: thin(&self.held_out) }
    }
}

/// The `items` at these `places`.
pub(crate) fn picked(items: &[usize], places: &[usize]) -> Vec<usize> {
    places.iter().map(|&place| items[place]).collect()
}

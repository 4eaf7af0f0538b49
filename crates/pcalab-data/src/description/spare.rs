//! The columns that are neither used nor excluded.

use super::columns::ColumnKind;
use crate::message::{ReadMessage, listed};
use crate::options::ReadOptions;
use crate::selection::Selection;

/// Any further columns are only listed.
const MOST_REASONS: usize = 3;

/// Their positions, by what they hold.
#[derive(Default)]
pub struct Spare {
    numbers: Vec<usize>,
    pub labels: Vec<usize>,
    pub empty: Vec<usize>,
}

impl Spare {
    pub fn of(kinds: &[ColumnKind], selection: &Selection) -> Self {
        let mut is_spare = vec![true; kinds.len()];
        for &position in selection.used.iter().chain(&selection.excluded) {
            is_spare[position] = false;
        }
        let mut spare = Self::default();
        for position in (0..kinds.len()).filter(|&position| is_spare[position]) {
            match kinds[position] {
                _ if selection.label == Some(position) => spare.labels.push(position),
                ColumnKind::Numbers => spare.numbers.push(position),
                // Where the columns were spelled out, the others may hold what they like.
                ColumnKind::Empty if selection.explicit => {}
                ColumnKind::Empty => spare.empty.push(position),
                _ => spare.labels.push(position),
            }
        }
        spare
    }

    /// The notes on those that the user may not expect to be left out. Some have `reasons` of their own.
    pub fn notes(
        &self,
        names: &[String],
        explicit: bool,
        mut reasons: Vec<(usize, ReadMessage)>,
        options: &ReadOptions,
    ) -> Vec<ReadMessage> {
        let mut notes = Vec::new();
        let mut note = |fate: &str, positions: &[usize]| {
            let names: Vec<&String> = positions.iter().map(|&position| &names[position]).collect();
            if !names.is_empty() {
                notes.push(format!("{fate}: {}", listed(&names)).into());
            }
        };
        if options.columns.is_empty() {
            note("left out as not in the model", &self.numbers);
        }
        reasons.retain(|(position, _)| !explicit && self.labels.binary_search(position).is_ok());
        reasons.truncate(MOST_REASONS);
        if !explicit {
            let mut labels = self.labels.clone();
            labels.retain(|label| reasons.iter().all(|(position, _)| position != label));
            let fate = if options.transpose { "taken as names" } else { "kept as labels" };
            note(&format!("{fate}, not analysed"), &labels);
        }
        note("left out as empty in the first rows", &self.empty);
        notes.extend(reasons.into_iter().map(|(_, note)| note));
        notes
    }
}

//! Columns of numbers that only count the rows, or give their axis.

use super::axis::{Contrast, Order, counts};
use super::columns::{ColumnKind, Survey};
use super::names::all_differ;
use crate::error::Step;
use crate::message::{ReadMessage, ReadRemedy, quoted};
use crate::selection::NO_LABELS;

/// Fewer values may count by chance, or as the levels of a factor.
const SHORTEST_COUNTER: usize = 8;

impl Survey<'_> {
    /// Makes labels of the columns of numbers that only count the rows or give their axis, with a note on
    /// each. `called` are the names for messages.
    pub fn find_axes(
        &self,
        kinds: &mut [ColumnKind],
        called: &[String],
        is_transposed: bool,
    ) -> Step<Vec<(usize, ReadMessage)>> {
        let mut data: Vec<usize> =
            (0..kinds.len()).filter(|&position| kinds[position] == ColumnKind::Numbers).collect();
        let mut found = Vec::new();
        let counters: Vec<usize> = data.iter().copied().filter(|&j| self.is_counter(j)).collect();
        if data.len() >= counters.len() + 2 {
            data.retain(|position| counters.binary_search(position).is_err());
            found.extend(counters.into_iter().map(|position| (position, "counts the rows")));
        }
        let is_named = kinds.contains(&ColumnKind::Text);
        let mut rest = &data[..];
        while let [first, others @ ..] = rest
            && let Some(contrast) = self.contrast(*first, others)
        {
            // A variable may well grow steadily, but a sample does not.
            if contrast.is_surely_an_axis() && (is_transposed || contrast.order == Order::Even) {
                found.push((*first, "runs in steps, as an axis does"));
            } else if is_transposed
                && (contrast.is_far() || (contrast.stands_out() && !is_named))
                && !(rest.len() == data.len() && self.starts_with_ids(kinds))
            {
                return Err(may_be_an_axis(&called[*first]));
            }
            if !is_transposed || found.last().is_none_or(|(last, _)| last != first) {
                break;
            }
            rest = others;
        }
        if is_transposed && found.is_empty() && self.starts_with_ids(kinds) {
            found.push((0, "holds whole numbers that all differ"));
        }
        let note = |(position, reason): (usize, &str)| {
            kinds[position] = ColumnKind::Label;
            let text = format!("{} {reason}, so it is not analysed", quoted(&called[position]));
            (position, ReadMessage::new(text, [it_is_data()]))
        };
        Ok(found.into_iter().map(note).collect())
    }

    /// How a column compares with some `others`, if it is in order.
    fn contrast(&self, position: usize, others: &[usize]) -> Option<Contrast> {
        let line: Vec<f64> = self.values(position).collect();
        (Order::of(&line) > Order::None).then(|| {
            let others: Vec<Vec<f64>> = others.iter().map(|&j| self.values(j).collect()).collect();
            Contrast::of(&line, &others)
        })
    }

    /// Whether the first column holds whole numbers that all differ, and the second does not. In a table
    /// that is to be transposed and has no other names, those name the rows, as gene ids do.
    fn starts_with_ids(&self, kinds: &[ColumnKind]) -> bool {
        let identifies = |position| {
            all_differ(self.texts(position))
                && self.texts(position).all(|text| text.parse::<u64>().is_ok())
        };
        self.has_header
            && matches!(kinds, [ColumnKind::Numbers, _, ..])
            && !kinds.contains(&ColumnKind::Text)
            && self.rows.len() >= 3
            && identifies(0)
            && !identifies(1)
    }

    /// Whether a column counts the rows.
    pub fn is_counter(&self, position: usize) -> bool {
        self.rows.len() >= SHORTEST_COUNTER && counts(self.values(position))
    }
}

fn it_is_data() -> ReadRemedy {
    ReadRemedy::Give {
        option: "labels",
        value: Some(NO_LABELS.into()),
        when: "if it is data".into(),
    }
}

fn may_be_an_axis(name: &str) -> ReadMessage {
    let when = "if it names the rows".into();
    ReadMessage::new(
        format!(
            "column {} is in order and unlike the others, so it may be an axis and no sample",
            quoted(name)
        ),
        [ReadRemedy::Give { option: "labels", value: Some(name.into()), when }, it_is_data()],
    )
}

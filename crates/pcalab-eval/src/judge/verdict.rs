//! An assessment in words.

use pcalab::{Precision, Tolerance, text};

use super::{Assessment, Grade, Judge};

/// "PC1 is …" or "PC1 to PC3 are …", or nothing if there are none.
fn clause(indices: &[usize], predicate: impl FnOnce() -> String) -> Option<String> {
    let verb = if indices.len() == 1 { "is" } else { "are" };
    (!indices.is_empty()).then(|| format!("{} {verb} {}", text::components(indices), predicate()))
}

impl Assessment {
    /// Which components are right, and how far off the others are.
    pub fn verdict(&self) -> String {
        let say =
            |keep: fn(&Grade) -> bool, words: &str| clause(&self.select(keep), || words.into());
        // Errors that a plot would show are told apart from those that only miss the tolerance.
        let is_visible = |grade: &Grade| {
            grade.sine > Tolerance::VISIBLE_SINE
                || grade.value_error > Some(Tolerance::VISIBLE_SHARE)
        };
        let off = |visibly: bool| {
            let indices = self.select(|grade| {
                !grade.is_right() && !grade.is_dropped() && is_visible(grade) == visibly
            });
            clause(&indices, || {
                format!(
                    "{}off by up to {}",
                    if visibly { "" } else { "slightly " },
                    self.worst(&indices)
                )
            })
        };
        // Not even squaring in `f32` loses a variance that is larger than this.
        let within_rounding = Tolerance::rounding(Precision::F32) * 2.0 * self.grades[0].expected;
        let lost = |to_rounding: bool, words: &str| {
            let indices = self.select(|grade| {
                !grade.is_right()
                    && grade.is_dropped()
                    && (grade.expected <= within_rounding) == to_rounding
            });
            clause(&indices, || words.into())
        };
        let clauses = [
            say(|grade| grade.is_right() && !grade.is_undetermined, "right"),
            say(|grade| grade.is_right() && grade.is_undetermined, "undetermined"),
            off(false),
            off(true),
            lost(true, "lost to rounding"),
            lost(false, "lost: given as zero"),
            (!self.is_orthonormal).then(|| {
                format!("the axes are orthonormal only to {}", text::error(self.orthogonality_loss))
            }),
        ];
        let causes = self.causes.iter().map(ToString::to_string);
        clauses.into_iter().flatten().chain(causes).collect::<Vec<_>>().join("; ")
    }

    /// The indices of the components that `keep` accepts.
    pub(crate) fn select(&self, keep: impl Fn(&Grade) -> bool) -> Vec<usize> {
        (0..self.grades.len()).filter(|&j| keep(&self.grades[j])).collect()
    }

    fn worst(&self, indices: &[usize]) -> String {
        let grades = || indices.iter().map(|&j| &self.grades[j]);
        let degrees = grades().map(Grade::degrees).fold(0.0, f64::max);
        let share = grades().filter_map(|grade| grade.value_error).fold(0.0, f64::max);
        format!("{} in direction and {} in variance", text::degrees(degrees), text::percent(share))
    }
}

impl Judge<'_> {
    /// Sentences on the axes that the data itself leaves open, whatever the backend.
    pub fn undetermined(&self) -> Vec<String> {
        let mut null = Vec::new();
        let mut faint = Vec::new();
        let mut tied = Vec::new();
        for index in 0..self.components() {
            if self.reference().is_null(index) {
                null.push(index);
            } else if !self.fixes_variance(index) {
                faint.push(index);
            } else if self.ties(index).len() > 1 {
                tied.push(index);
            }
        }
        let tied = clause(&tied, || {
            "tied in variance with a neighbour, or so close that rounding would turn the axes by a degree. Such axes are undetermined, and angles are measured to their span.".into()
        });
        let faint = clause(&faint, || {
            format!(
                "so small that rounding in {} would move the variance by over 1%. Such components are undetermined, and are held only to the bounds.",
                self.tolerance().precision
            )
        });
        let null = clause(&null, || {
            "without variance, so the data does not fix such axes and no backend is faulted for them.".into()
        });
        [tied, faint, null].into_iter().flatten().collect()
    }
}

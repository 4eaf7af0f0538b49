//! An assessment in words.

use pcalab::{Precision, Tolerance, text};

use super::{Assessment, Grade, Judge};

/// "PC1 is …" or "PC1 to PC3 are …", or nothing if there are no `indices`.
fn clause(indices: &[usize], predicate: &str) -> Option<String> {
    if indices.is_empty() {
        return None;
    }
    let verb = if indices.len() == 1 { "is" } else { "are" };
    Some(format!("{} {verb} {predicate}", text::components(indices)))
}

/// How a component fared.
#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Right,
    Undetermined,
    LacksDigits,
    /// It misses the tolerance, but by less than a plot would show.
    SlightlyOff,
    Off,
    LostToRounding,
    Lost,
}

impl Assessment {
    /// Which components are right, and how far off the others are.
    pub fn verdict(&self) -> String {
        let those = |fate: Fate| self.select(|grade| self.fate(grade) == fate);
        let slightly_off = those(Fate::SlightlyOff);
        let off = those(Fate::Off);
        let clauses = [
            clause(&those(Fate::Right), "right"),
            clause(&those(Fate::Undetermined), "undetermined"),
            clause(&those(Fate::LacksDigits), "saved with too few digits to tell"),
            clause(&slightly_off, &format!("slightly off by up to {}", self.worst(&slightly_off))),
            clause(&off, &format!("off by up to {}", self.worst(&off))),
            clause(&those(Fate::LostToRounding), "lost to rounding"),
            clause(&those(Fate::Lost), "lost: given as zero"),
        ];
        let mut clauses: Vec<String> = clauses.into_iter().flatten().collect();
        if !self.is_orthonormal {
            let loss = text::error(self.orthogonality_loss);
            clauses.push(format!("the axes are orthonormal only to {loss}"));
        }
        clauses.extend(self.causes.iter().map(ToString::to_string));
        clauses.join("; ")
    }

    fn fate(&self, grade: &Grade) -> Fate {
        if grade.lacks_digits {
            return Fate::LacksDigits;
        }
        if grade.is_right() {
            return if grade.is_undetermined { Fate::Undetermined } else { Fate::Right };
        }
        if grade.is_dropped() {
            // Not even squaring in `f32` loses a variance that is larger than this.
            let floor = Tolerance::rounding(Precision::F32) * 2.0 * self.grades[0].expected;
            return if grade.expected <= floor { Fate::LostToRounding } else { Fate::Lost };
        }
        if grade.is_visibly_off() { Fate::Off } else { Fate::SlightlyOff }
    }

    /// The indices of the components that `keep` accepts.
    pub(crate) fn select(&self, keep: impl Fn(&Grade) -> bool) -> Vec<usize> {
        (0..self.grades.len()).filter(|&j| keep(&self.grades[j])).collect()
    }

    fn worst(&self, indices: &[usize]) -> String {
        let grades = || indices.iter().map(|&j| &self.grades[j]);
        let degrees = grades().map(Grade::degrees).fold(0.0, f64::max);
        let direction = format!("{} in direction", text::degrees(degrees));
        match grades().filter_map(|grade| grade.value_error).reduce(f64::max) {
            Some(share) => format!("{direction} and {} in variance", text::percent(share)),
            None => direction,
        }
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
        let of_tied = "tied in variance with a neighbour, or so close that rounding would turn the axes \
                       by a degree. Such axes are undetermined, and angles are measured to their span.";
        let of_faint = format!(
            "so small that rounding in {} would move the variance by over 1%. Such components are \
             undetermined, and are held only to the bounds.",
            self.tolerance().precision
        );
        let of_null = "without variance, so the data does not fix such axes and no backend is \
                       faulted for them.";
        let sentences = [clause(&tied, of_tied), clause(&faint, &of_faint), clause(&null, of_null)];
        sentences.into_iter().flatten().collect()
    }
}

//! The usual mistakes of a PCA solver.

use std::fmt;

use pcalab::text;

/// A mistake that explains an answer. Components count from 0.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Cause {
    /// The components are not in descending order of variance.
    Order,
    /// These variances are negative.
    Negative(Vec<usize>),
    /// These components have a variance in the answer, and none in the data.
    Invented(Vec<usize>),
    /// The sums of squares are divided by n less the first number, and should be by n less the second.
    Divisor(usize, usize),
    /// The variances are this many times the true ones.
    Scale(f64),
    /// The variances are in proportion to the roots of the true ones.
    Roots,
    /// The axes are orthogonal, but not of length 1.
    Length,
    /// The axis of the second component is that of the first.
    Repeated(usize, usize),
    /// These true axes are missing from the answer.
    Skipped(Vec<usize>),
    /// These axes are turned within their true span.
    Turned(Vec<usize>),
    /// The columns were standardised with the divisor n, and the variances then taken with n − 1.
    MixedDivisors,
    /// The answer is that of the data under another preparation. Each field is `None` if that step was as asked.
    Prepared {
        /// Whether the data was centred.
        centred: Option<bool>,
        /// Whether it was standardised.
        standardised: Option<bool>,
    },
    /// The answer is that of the transposed data.
    Transposed,
    /// The axes are right, but the rows were projected onto them without being centred.
    ShiftedScores,
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let divisor = |ddof: usize| if ddof == 0 { "n".into() } else { format!("n − {ddof}") };
        match self {
            Self::Order => write!(f, "its components are not in descending order of variance"),
            Self::Negative(indices) => {
                write!(f, "it gives {} a negative variance", text::components(indices))
            }
            Self::Invented(indices) => {
                write!(
                    f,
                    "it gives {} a variance where the data has none",
                    text::components(indices)
                )
            }
            Self::Divisor(used, wanted) => {
                write!(
                    f,
                    "its variances have the divisor {}, not {}",
                    divisor(*used),
                    divisor(*wanted)
                )
            }
            Self::Scale(factor) => {
                write!(
                    f,
                    "its variances are on the wrong scale, {} times the true ones",
                    text::significant(*factor, 4)
                )
            }
            Self::Roots => {
                write!(f, "it gives standard deviations or singular values in place of variances")
            }
            Self::Length => write!(f, "its axes are not of unit length"),
            Self::Repeated(first, second) => {
                write!(f, "PC{} repeats the axis of PC{}", second + 1, first + 1)
            }
            Self::Skipped(indices) => write!(f, "it skips the true {}", text::components(indices)),
            Self::Turned(indices) => {
                write!(f, "{} are turned into one another", text::components(indices))
            }
            Self::MixedDivisors => write!(
                f,
                "its columns were standardised with the divisor n, but its variances have n − 1"
            ),
            Self::Prepared { centred, standardised } => {
                let step =
                    |name: &str, is_done| if is_done { name.into() } else { format!("not {name}") };
                let steps = [
                    centred.map(|is_done| step("centred", is_done)),
                    standardised.map(|is_done| step("standardised", is_done)),
                ];
                let steps: Vec<String> = steps.into_iter().flatten().collect();
                write!(f, "it is the answer for data that is {}", text::list(&steps))
            }
            Self::Transposed => write!(f, "it is the answer for the transposed data"),
            Self::ShiftedScores => {
                write!(f, "its scores are those of rows that were not centred, on the right axes")
            }
        }
    }
}

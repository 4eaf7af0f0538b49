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
    /// The sums of squares are divided by n less the first number, and should be by n less the second.
    Divisor(usize, usize),
    /// The variances are this many times the true ones.
    Scale(f64),
    /// The variances are in proportion to the roots of the true ones.
    Roots,
    /// The axis of the second component is that of the first.
    Repeated(usize, usize),
    /// These true axes are missing from the answer.
    Skipped(Vec<usize>),
    /// These axes are turned within their true span.
    Turned(Vec<usize>),
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let divisor = |ddof: usize| if ddof == 0 { "n".into() } else { format!("n − {ddof}") };
        match self {
            Self::Order => write!(f, "its components are not in descending order of variance"),
            Self::Negative(indices) => {
                write!(f, "it gives {} a negative variance", text::components(indices))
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
            Self::Repeated(first, second) => {
                write!(f, "PC{} repeats the axis of PC{}", second + 1, first + 1)
            }
            Self::Skipped(indices) => write!(f, "it skips the true {}", text::components(indices)),
            Self::Turned(indices) => {
                write!(f, "{} are turned into one another", text::components(indices))
            }
        }
    }
}

//! What a model keeps of the way that its file was read.

use serde::{Deserialize, Serialize};

/// What was done about missing values and weights as the training file was read, so that other files can be read alike.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Gaps {
    /// The cells that stood for a missing value, beyond the usual spellings.
    pub codes: Vec<String>,
    /// Whether rows with a gap were left out.
    pub drop: bool,
    /// The d values that gaps were filled with, if they were.
    pub fill: Option<Vec<f64>>,
    /// In a file with no header, the position from 0 of the column that held the rows' weights.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub weights_column: Option<usize>,
}

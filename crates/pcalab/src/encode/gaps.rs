//! What a model keeps of the way that its file was read.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// How the training file was read, and what was done about its missing values, so that other files can be read alike.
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
    /// What the user stated of the file's layout: the name of each option, with its value or its list of values.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub layout: BTreeMap<String, Vec<String>>,
}

//! Matrices in JSON.

use pcalab::MatRef;
use serde::{Serialize, Serializer};

/// A matrix, as a list of its rows. It is written as it is read, with no copy.
#[derive(Clone, Copy, Debug)]
pub struct JsonRows<'a>(pub MatRef<'a, f64>);

impl Serialize for JsonRows<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.row_iter().map(|row| Vec::from_iter(row.iter().copied())))
    }
}

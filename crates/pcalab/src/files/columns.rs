//! A matrix in JSON, as a list of its columns. It is for `#[serde(with = "columns")]`.

use serde::{Deserialize, Deserializer, Serializer, de};

use crate::Mat;

pub fn serialize<S: Serializer>(matrix: &Mat<f64>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq((0..matrix.ncols()).map(|j| matrix.col_as_slice(j)))
}

pub fn deserialize<'de, D: Deserializer<'de>, M: From<Mat<f64>>>(
    deserializer: D,
) -> Result<M, D::Error> {
    let columns = Vec::<Vec<f64>>::deserialize(deserializer)?;
    let length = columns.first().map_or(0, Vec::len);
    if columns.iter().any(|column| column.len() != length) {
        return Err(de::Error::custom("the components differ in length"));
    }
    Ok(Mat::from_fn(length, columns.len(), |i, j| columns[j][i]).into())
}

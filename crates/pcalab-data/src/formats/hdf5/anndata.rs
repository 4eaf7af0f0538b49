//! anndata's `.h5ad`: matrices with a row for each cell, and frames that describe the cells and the genes.

use hdf5_pure::AttrValue;

use super::array::Array;
use super::file::{File, Object, at};
use super::frame::Lists;
use crate::block::Opened;
use crate::error::Step;
use crate::formats::annotated::{Axis, dense};
use crate::formats::{damaged, layer_named, sparse};
use crate::message::{ReadMessage, ReadRemedy, listed};
use crate::options::ReadOptions;

pub fn is_its_layout(file: &File) -> bool {
    file.has("obs") && file.has("var")
}

/// One of the file's matrices.
struct Part {
    /// What the user calls it.
    name: String,
    path: String,
    /// The path of the frame that describes its columns, if one does.
    genes: Option<&'static str>,
}

impl AsRef<str> for Part {
    fn as_ref(&self) -> &str {
        &self.name
    }
}

/// The members of `obsm`, which was a list of records before anndata 0.7.
fn old_obsm(file: &File) -> Vec<(String, Array)> {
    Array::open(file, "obsm").map(|records| records.members()).unwrap_or_default()
}

fn parts(file: &File) -> Step<Vec<Part>> {
    let mut parts = Vec::new();
    let single = [("X", "X", "var"), ("raw", "raw/X", "raw/var"), ("raw", "raw.X", "raw.var")];
    for (name, path, genes) in single.into_iter().filter(|(_, path, _)| file.has(path)) {
        parts.push(Part { name: name.into(), path: path.into(), genes: Some(genes) });
    }
    let mut obsm = file.members("obsm")?;
    obsm.extend(old_obsm(file).into_iter().map(|(name, _)| name));
    let groups = [("layers", file.members("layers")?, Some("var")), ("obsm", obsm, None)];
    for (group, names, genes) in groups {
        for name in names {
            let path = format!("{group}/{name}");
            let is_taken = parts.iter().any(|part| part.name == name);
            parts.push(Part { name: if is_taken { path.clone() } else { name }, path, genes });
        }
    }
    Ok(parts)
}

pub fn open(file: &File, options: &ReadOptions) -> Step<Opened> {
    let parts = parts(file)?;
    if parts.is_empty() {
        return Err("it holds no matrix: no X, layer or raw, and nothing in obsm".into());
    }
    let wanted = options.part.as_deref().unwrap_or("X");
    let part = match parts.iter().find(|part| part.path == wanted) {
        Some(part) => part,
        None if options.part.is_some() => layer_named(&parts, wanted, "X")?,
        None => {
            let text = format!("it has no X, but holds {}", listed(&parts));
            return Err(ReadMessage::new(text, [ReadRemedy::ChoosePart]));
        }
    };
    let axes = |(rows, columns)| {
        let cells = Lists { file, length: rows, options }.frame("obs", "obs_names")?;
        let genes = |path| Lists { file, length: columns, options }.frame(path, "var_names");
        Ok((cells, part.genes.map_or_else(|| Ok(Axis::default()), genes)?))
    };
    let path = &part.path;
    let array = match old_obsm(file).into_iter().find(|(_, array)| array.path == *path) {
        Some((_, array)) => array,
        None if matches!(file.object(path)?, Object::Dataset(_)) => Array::open(file, path)?,
        None => {
            let (shape, by_rows) = sparse_layout(file, path)?;
            let array = |name: &str| Array::open(file, &format!("{path}/{name}"))?.numbers();
            return sparse::open_compressed(shape, by_rows, array, || axes(shape), options);
        }
    };
    let numbers = array.numbers()?;
    let axes = axes(numbers.shape())?;
    dense::open(numbers, axes, options)
}

/// The shape of the sparse matrix at `path`, and whether it is compressed by rows.
fn sparse_layout(file: &File, path: &str) -> Step<((usize, usize), bool)> {
    let attributes = file.attributes(path)?;
    let either = |new: &str, old: &str| attributes.get(new).or(attributes.get(old));
    let by_rows = match either("encoding-type", "h5sparse_format").and_then(AttrValue::as_str) {
        Some("csr_matrix" | "csr") => true,
        Some("csc_matrix" | "csc") => false,
        _ => return Err(at(path, "it is not an array, or a CSR or CSC matrix; save it as one")),
    };
    match either("shape", "h5sparse_shape").and_then(AttrValue::to_u64s).as_deref() {
        Some(&[rows, columns]) => Ok(((rows as usize, columns as usize), by_rows)),
        _ => Err(at(path, damaged(".h5ad", "it has no shape"))),
    }
}

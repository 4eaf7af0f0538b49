//! The formats that are HDF5 files: anndata's `.h5ad`, 10x's `.h5`, loom, and plain arrays.

mod anndata;
mod array;
mod file;
mod frame;

use self::array::Array;
use self::file::{File, at};
use self::frame::Lists;
use super::annotated::{Axes, Axis, Field, dense};
use super::{choose_array, damaged, layer_named, sparse, tenx};
use crate::block::Opened;
use crate::error::Step;
use crate::message::{ReadMessage, ReadRemedy, listed};
use crate::options::ReadOptions;

pub const MAGIC: &[u8] = b"\x89HDF\r\n\x1a\n";
/// What the names of a loom file's genes and cells may be called, with scanpy's own first.
const LOOM_GENES: [&str; 2] = ["Gene", "var_names"];
const LOOM_CELLS: [&str; 2] = ["CellID", "obs_names"];

pub fn open(file: std::fs::File, options: &ReadOptions) -> Step<Opened> {
    let file = &File::new(file)?;
    let top = file.members("")?;
    let top: Vec<&str> = top.iter().map(String::as_str).collect();
    let has = |name: &str| top.contains(&name);
    let is_tenx = |group: &&str| file.has(&format!("{group}/barcodes"));
    let tenx_groups: Vec<&str> = top.iter().copied().filter(is_tenx).collect();
    if has("mod") && has("obs") {
        Err(ReadMessage::new(
            "it is a MuData file, with several kinds of measurement",
            [ReadRemedy::other("save one as .h5ad, as in `mdata[\"rna\"].write_h5ad(path)`")],
        ))
    } else if anndata::is_its_layout(file) {
        anndata::open(file, options)
    } else if has("matrix") && has("row_attrs") {
        open_loom(file, options)
    } else if !tenx_groups.is_empty() {
        open_tenx(file, choose_array(&tenx_groups, |_| Ok(true), "genome", options)?, options)
    } else {
        open_plain(file, &top, options)
    }
}

/// 10x's `group`. Its compressed columns are the cells, so they serve as compressed rows.
fn open_tenx(file: &File, group: &str, options: &ReadOptions) -> Step<Opened> {
    let path = |name: &str| format!("{group}/{name}");
    let array = |name: &str| Array::open(file, &path(name))?.numbers();
    let sides = array("shape")?;
    if sides.shape() != (2, 1) {
        return Err(at(&path("shape"), damaged("10x", "it must be two numbers")));
    }
    let sides = sides.numbers::<f64>(0..2)?;
    let (features, cells) = (sides[0] as usize, sides[1] as usize);
    let axes = || {
        let barcodes = Lists { file, length: cells, options }.list(&path("barcodes"))?;
        let names = Some(Field { name: "barcode".into(), cells: barcodes });
        let lists = Lists { file, length: features, options };
        let list = |name: &str| lists.list(&path(name))?.text(0..features);
        let features = if file.has(&path("features")) {
            let types = list("features/feature_type")?;
            tenx::features_axis(list("features/id")?, list("features/name")?, types)
        } else {
            tenx::features_axis(list("genes")?, list("gene_names")?, Vec::new())
        };
        Ok((Axis { names, ..Axis::default() }, features))
    };
    sparse::open_compressed((cells, features), true, array, axes, options)
}

/// A loom file has a dense matrix with one cell a column, and perhaps layers like it.
fn open_loom(file: &File, options: &ReadOptions) -> Step<Opened> {
    let path = match options.part.as_deref() {
        None | Some("matrix") => "matrix".into(),
        Some(wanted) => {
            let layers = [vec!["matrix".into()], file.members("layers")?].concat();
            format!("layers/{}", layer_named(&layers, wanted, "matrix")?)
        }
    };
    let numbers = Array::open(file, &path)?.numbers()?;
    let axis = |group: &str, length: usize, naming: [&str; 2]| -> Step<Axis> {
        let lists = Lists { file, length, options };
        let mut fields = Vec::new();
        for name in file.members(group)? {
            let cells = lists.cells(Array::open(file, &format!("{group}/{name}"))?)?;
            fields.extend(cells.map(|cells| Field { name, cells }));
        }
        let place = |name: &&str| fields.iter().position(|field| field.name == *name);
        let names = naming.iter().find_map(place).map(|place| fields.remove(place));
        Ok(Axis { names, fields, usual: None })
    };
    let (genes, cells) = numbers.shape();
    let axes = (axis("row_attrs", genes, LOOM_GENES)?, axis("col_attrs", cells, LOOM_CELLS)?);
    dense::open(numbers, axes, &ReadOptions { transpose: !options.transpose, ..options.clone() })
}

/// The array at the path that is asked for, or else the only matrix among the names at the `top`.
fn open_plain(file: &File, top: &[&str], options: &ReadOptions) -> Step<Opened> {
    let is_matrix = |path: &&str| Array::open(file, path).is_ok_and(|it| it.shape.len() == 2);
    let matrices: Vec<&str> = top.iter().copied().filter(is_matrix).collect();
    let path = match options.part.as_deref() {
        Some(path) if file.has(path) => path,
        None if matrices.is_empty() => {
            let when = "with the path of an array in it".into();
            return Err(ReadMessage::new(
                format!(
                    "it is an HDF5 file with no matrix at its top, which holds {}",
                    listed(top)
                ),
                [
                    ReadRemedy::other("save it as .h5ad or Parquet"),
                    ReadRemedy::Give { option: "part", value: None, when },
                ],
            ));
        }
        _ => choose_array(&matrices, |_| Ok(true), "array", options)?,
    };
    let array = Array::open(file, path)?;
    if array.shape.len() != 2 {
        let fault = format!("its shape is {:?}, but PCA needs two dimensions", array.shape);
        return Err(at(path, fault));
    }
    dense::open(array.numbers()?, Axes::default(), options)
}

//! Formats that are not read. Each is known by its marks, so that a refusal can name it and the way round.

use std::path::Path;

use serde_json::Value;

use crate::message::{ReadMessage, ReadRemedy};

/// What a file is, and what to do about that.
type Foreign = (&'static str, &'static str);

const UNPACK: &str = "unpack it first";
const EXPORT: &str = "export it as CSV or Parquet";
const FROM_R: &str = "load it in R, and save the table with `write.csv`";
const TO_BED: &str = "have plink2 make a .bed file of it";
const PIXELS: &str = "save the pixels as an .npy array with one sample a row";
const ARROW: &str = "save it as Parquet, as in `pandas.read_feather(path).to_parquet(…)`";
const STATA: Foreign = ("a Stata file", "save it as CSV, with `export delimited`");
const SPSS: Foreign = ("an SPSS file", EXPORT);
const TIFF: Foreign = ("a TIFF image", PIXELS);
const PICKLE: Foreign =
    ("a Python pickle", "load it in Python, and save the data as .npy or Parquet");
const ZARR: Foreign = ("a Zarr store", "save it as .h5ad or .npy");

/// A mark's offset and bytes. They count only in a file that is no text.
#[rustfmt::skip]
const BINARY: &[(usize, &[u8], Foreign)] = &[
    (4, b"1AY&SY", ("compressed with bzip2", "unpack it with `bzip2 -d`")),
    (0, b"\xfd7zXZ\0", ("compressed with xz", "unpack it with `xz -d`")),
    (0, b"\x28\xb5\x2f\xfd", ("compressed with zstd", "unpack it with `zstd -d`")),
    (0, b"\x04\x22\x4d\x18", ("compressed with LZ4", "unpack it with `lz4 -d`")),
    (0, b"7z\xbc\xaf\x27\x1c", ("a 7z archive", UNPACK)),
    (0, b"Rar!\x1a\x07", ("a RAR archive", UNPACK)),
    (257, b"ustar", ("a tar archive", "unpack it with `tar -xf`")),
    (0, b"\xd0\xcf\x11\xe0", ("an old .xls or an encrypted Office file", "save it as .xlsx, with no password")),
    (0, b"ARROW1\0", ("a Feather or Arrow file", ARROW)),
    (0, b"FEA1", ("a Feather file", ARROW)),
    (0, b"\xff\xff\xff\xff", ("an Arrow stream", "save it as Parquet, as with a dataset's `to_parquet`")),
    (0, b"PARE", ("an encrypted Parquet file", "save it with no encryption")),
    (0, b"ORC", ("an ORC file", EXPORT)),
    (0, b"Obj\x01", ("an Avro file", EXPORT)),
    (0, b"X\n\0\0\0", ("an .rds file of R's", FROM_R)),
    (0, b"RDX", ("an .RData file of R's", FROM_R)),
    (0, b"<stata_dta>", STATA),
    (0, b"\x71\x02\x01\0", STATA),
    (0, b"\x72\x02\x01\0", STATA),
    (0, b"\x73\x02\x01\0", STATA),
    (0, b"$FL2", SPSS),
    (0, b"$FL3", SPSS),
    (12, b"\xc2\xea\x81\x60", ("a SAS data set", EXPORT)),
    (0, b"HEADER RECORD*******", ("a SAS transport file", EXPORT)),
    (0, b"MATLAB ", ("a MATLAB file", "save the matrix as CSV, with `writematrix`")),
    (0, b"SQLite format 3\0", ("an SQLite database", "export a table as CSV")),
    (8, b"DUCK", ("a DuckDB database", "export a table as Parquet")),
    (0, b"CDF\x01", ("a NetCDF file", "save the variable as .npy")),
    (0, b"CDF\x02", ("a NetCDF file", "save the variable as .npy")),
    (0, b"\x80\x02", PICKLE),
    (0, b"\x80\x03", PICKLE),
    (0, b"\x80\x04", PICKLE),
    (0, b"\x80\x05", PICKLE),
    (0, b"GGUF", ("a GGUF model", "use the model's safetensors file")),
    (0, b"BCF\x02", ("a BCF file", TO_BED)),
    (0, b"\x6c\x1b\0", ("a .bed file in PLINK's oldest order", TO_BED)),
    (0, b"\x6c\x1b", ("a .pgen file of PLINK 2", TO_BED)),
    (16, b"bgen", ("a BGEN file", TO_BED)),
    (0, b"\x89PNG", ("a PNG image", PIXELS)),
    (0, b"\xff\xd8\xff", ("a JPEG image", PIXELS)),
    (0, b"GIF8", ("a GIF image", PIXELS)),
    (0, b"II*\0", TIFF),
    (0, b"MM\0*", TIFF),
    (8, b"WEBP", ("a WebP image", PIXELS)),
];

/// How a text begins, in lower case and after any comments.
const TEXT: &[(&str, Foreign)] = &[
    ("@relation ", ("an ARFF file", "save it as CSV, as with Weka or `scipy.io.arff`")),
    ("##fileformat=vcf", ("a VCF file", TO_BED)),
    ("<!doctype html", ("a web page", "download the data's own file")),
    ("<html", ("a web page", "download the data's own file")),
    ("<?xml ", ("XML", EXPORT)),
    ("version https://git-lfs", ("a pointer of Git LFS", "fetch the file with `git lfs pull`")),
];

/// How the name of a file in a zip archive ends.
const ZIPPED: &[(&str, Foreign)] = &[
    ("/data.pkl", ("a PyTorch file", "save the tensor with `safetensors.torch.save_file`")),
    ("xl/workbook.bin", ("an .xlsb workbook", "save it as .xlsx")),
    ("META-INF/manifest.xml", ("an OpenDocument file, such as .ods", "save it as .xlsx or CSV")),
    ("Index/Document.iwa", ("a Numbers file", "export it as .xlsx or CSV")),
    ("word/document.xml", ("a Word document", "save its table as .xlsx or CSV")),
];

/// What a folder holds. A table with a log keeps the files of its old versions, so its parts are not its rows.
const FOLDERS: &[(&str, Foreign)] = &[
    (".zgroup", ZARR),
    (".zarray", ZARR),
    ("zarr.json", ZARR),
    ("_delta_log", ("a Delta Lake table", "save its present version as plain Parquet")),
    (".hoodie", ("a Hudi table", "save its present version as plain Parquet")),
    ("data-00000-of-00001.arrow", ("a dataset of Arrow files", "save it with `to_parquet`")),
];

fn refusal((what, remedy): Foreign) -> ReadMessage {
    ReadMessage::new(format!("it is {what}, which is not read"), [ReadRemedy::other(remedy)])
}

/// The refusal of a file that has this `start`, if it is in a binary format that is known.
pub fn binary_file(start: &[u8]) -> Option<ReadMessage> {
    if start.starts_with(b"%PDF-") {
        return Some(refusal(("a PDF document", "save its table as .xlsx or CSV")));
    }
    // No table of text has these control characters, except in UTF-16, where no mark can match.
    if !start.iter().any(|&byte| byte < b'\t') {
        return None;
    }
    let has = |offset: usize, mark| start.get(offset..).is_some_and(|rest| rest.starts_with(mark));
    BINARY.iter().find(|(offset, mark, _)| has(*offset, mark)).map(|known| refusal(known.2))
}

/// The refusal of a text that has this `start`, if it is known to be no table.
pub fn text_file(start: &[u8]) -> Option<ReadMessage> {
    if is_json(start) {
        let remedy = "save it as Parquet, as in `pandas.read_json(path).to_parquet(…)`";
        return Some(refusal(("JSON", remedy)));
    }
    let mut lines = start.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    let line = lines.find(|line| !line.is_empty() && !line.starts_with(b"%"))?.to_ascii_lowercase();
    TEXT.iter().find(|(mark, _)| line.starts_with(mark.as_bytes())).map(|known| refusal(known.1))
}

/// Whether `start` is nothing but objects and arrays, of which the last may be cut short.
fn is_json(start: &[u8]) -> bool {
    let mut values = serde_json::Deserializer::from_slice(start).into_iter::<Value>();
    matches!(start.trim_ascii_start(), [b'{' | b'[', ..])
        && values.all(|value| match value {
            Ok(value) => value.is_object() || value.is_array(),
            Err(error) => error.is_eof(),
        })
}

/// The refusal of a zip archive that holds files of these `names`.
pub fn zip_file(names: &[String]) -> ReadMessage {
    let known = ZIPPED.iter().find(|(end, _)| names.iter().any(|name| name.ends_with(end)));
    refusal(known.map_or(("a zip file other than .npz and .xlsx", UNPACK), |known| known.1))
}

/// The refusal of the folder at `path`, if it is of a kind that is known.
pub fn folder(path: &Path) -> Option<ReadMessage> {
    FOLDERS.iter().find(|(name, _)| path.join(name).exists()).map(|known| refusal(known.1))
}

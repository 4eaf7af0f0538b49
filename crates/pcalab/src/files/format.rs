//! What the ending of a file's name promises about its content.

use std::path::Path;

use crate::{Error, Result};

/// Endings by which people and programs know a format that pcalab does not write.
const FOREIGN: &str = "7z arff arrow avif avro bmp bz2 db doc docx dta eps feather fst gct gif gz h5 \
    h5ad hdf hdf5 ipc ipynb joblib jpeg jpg jsonl loom lz4 mat md mtx nc ndjson npz ods odt onnx orc \
    pdf pickle pkl png ppt pptx ps pt pth rar rda rdata rds rtf safetensors sas7bdat sav \
    sqlite svgz tar tex tgz tif tiff toml webp xls xlsb xlsm xlsx xml xz yaml yml zarr zip zst";

/// What an output holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Text with commas between its cells.
    Csv,
    /// Text with tabs between its cells.
    Tsv,
    /// One of NumPy's arrays.
    Npy,
    /// A Parquet table.
    Parquet,
    /// JSON, as a model is.
    Json,
    /// A page.
    Html,
    /// A figure.
    Svg,
}

impl Format {
    const ALL: [Self; 7] =
        [Self::Csv, Self::Tsv, Self::Npy, Self::Parquet, Self::Json, Self::Html, Self::Svg];

    /// The usual one comes first.
    fn endings(self) -> &'static [&'static str] {
        match self {
            Self::Csv => &["csv"],
            Self::Tsv => &["tsv", "tab"],
            Self::Npy => &["npy"],
            Self::Parquet => &["parquet", "pq"],
            Self::Json => &["json"],
            Self::Html => &["html", "htm"],
            Self::Svg => &["svg"],
        }
    }

    /// The format that the ending of `path` promises, if it promises any. One that is not among those
    /// `offered` is an error.
    pub fn promised_by(path: &Path, offered: &[Self]) -> Result<Option<Self>> {
        let ending = path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        let promised = Self::ALL.into_iter().find(|format| format.endings().contains(&&*ending));
        let is_broken = match promised {
            Some(format) => !offered.contains(&format),
            None => FOREIGN.split(' ').any(|foreign| foreign == ending),
        };
        if !is_broken {
            return Ok(promised);
        }
        let endings: Vec<String> =
            offered.iter().map(|format| format!(".{}", format.endings()[0])).collect();
        let remedy = if endings.is_empty() {
            "it is a folder, so leave the ending out".into()
        } else {
            format!("end its name in {}", endings.join(" or "))
        };
        Err(Error::Ending { path: path.into(), ending, remedy })
    }

    /// Refuses a `path` whose ending promises another format.
    pub fn check(self, path: &Path) -> Result<()> {
        Self::promised_by(path, &[self]).map(drop)
    }

    /// Refuses the `path` of a new folder if its ending promises a file.
    pub fn check_folder(path: &Path) -> Result<()> {
        if path.is_dir() { Ok(()) } else { Self::promised_by(path, &[]).map(drop) }
    }
}

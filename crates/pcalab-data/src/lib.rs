//! Data in and out of pcalab: files, bundled samples, and generated problems with known answers.
//!
//! ```
//! use pcalab_data::{ReadOptions, Table};
//! let text = "name;height;weight\nAda;1,70;62\nBo;1,82;80\n";
//! let table = Table::parse("people", text.as_bytes(), &ReadOptions::default())?;
//! assert_eq!(table.column_names(), ["height", "weight"]);
//! assert_eq!(table.source().get(1, 0), 1.82);
//! assert_eq!(table.labels[0].cells, ["Ada", "Bo"]);
//! # Ok::<(), pcalab_data::Error>(())
//! ```

mod categories;
mod codes;
mod dataset;
mod error;
mod explain;
mod formats;
mod matrix;
mod missing;
mod options;
mod origin;
mod output;
mod planted;
mod recipe;
mod rows;
mod samples;
mod table;
mod text;

pub use codes::numeric_codes;
pub use dataset::{Dataset, Need};
pub use error::{Error, Result};
pub use formats::SPARSE_READING_BYTES;
pub use missing::{Missing, gaps_refused};
pub use options::{Decimal, ReadOptions, default_name};
pub use output::{Output, Sink, TABLE_FORMATS, as_text, save_blocks, write_csv};
pub use planted::{Planted, Spectrum};
pub use recipe::{Generated, Generator, Recipe, Truth};
pub use rows::RowName;
pub use samples::{SAMPLES, Sample};
pub use table::{Label, Table};

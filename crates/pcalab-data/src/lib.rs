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

mod alike;
mod block;
mod calls;
mod categories;
mod dataset;
mod description;
mod error;
mod explain;
mod formats;
mod generate;
mod input_options;
mod layout;
mod matrix;
mod message;
mod missing;
mod options;
mod origin;
mod output;
mod pass;
mod room;
mod rows;
mod samples;
mod saved;
mod selection;
mod side;
mod stated;
mod table;
mod text;
mod weights;

pub use categories::{CategoryColumn, with_indicators};
pub use dataset::{Dataset, Need};
pub use description::as_text;
pub use error::{Error, Result};
pub use formats::{SPARSE_READING_BYTES, files_of_input};
pub use generate::{
    Counts, Generated, Generator, Genotypes, Planted, Planting, Recipe, Spectrum, Truth,
};
pub use input_options::{INPUT_OPTIONS, InputOption, Taken, Takes, WEIGHTS_OPTION, Word};
pub use message::{ReadMessage, ReadRemedy, ReadWording, quoted};
pub use options::{Decimal, FormerWeights, Missing, ReadOptions, numeric_codes};
pub use output::{Output, Sink, TABLE_FORMATS, save_blocks, write_csv};
pub use rows::RowName;
pub use samples::{SAMPLES, Sample};
pub use saved::SavedMatrix;
pub use table::{Label, Table, default_name};

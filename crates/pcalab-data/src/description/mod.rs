//! One description of a table, whatever its format: which of the file's rows and columns are names,
//! labels or data. It is worked out from the first rows, before any transposing.
//!
//! A format takes three steps:
//!
//! 1. It gets a [`Description`]. Text has [`Description::of_rows`], which also finds the header. A
//!    format that stores its names and types has [`Description::of_columns`], and gives each [`Column`]
//!    its first [`rows_wanted`] cells. Either takes the user's own options, with `transpose` or not.
//! 2. It reads the file's rows as blocks. Their values are those of the columns that are `used`, in that
//!    order, with NaN for a gap or one of the user's codes. Their labels are the columns that are
//!    `carried`, under their `names`. A category is in both lists, and its value only shows whether the
//!    cell is there. A column that is used but cannot be read as numbers is the format's to refuse.
//! 3. It hands the blocks to [`Description::open`], as [`Rows`]. That sets aside the rows that are no
//!    data, transposes, looks for codes such as −999, and supplies the notes and the name of the target.
//!
//! What the user states comes first, then the marks of the known [`layouts`], and then the general
//! checks for a header, an [`axis`], a counter and a code of [`nines`].

mod axis;
mod cell;
mod column_axes;
mod columns;
mod header;
mod layouts;
mod levels;
mod names;
mod nines;
mod outline;
mod reading;
mod roles;
mod row;
mod sifting;
mod spare;
mod top;
mod transposed;

pub use self::cell::{Cell, Spelling, as_text, is_prose, is_word, number, split_unit, truth};
pub use self::columns::ColumnKind;
pub use self::layouts::{has_known_layout, lines_above_table, starts_word_vectors};
pub use self::names::{all_differ, distinct, is_id_name, is_summary};
pub use self::roles::{Column, Description};
pub use self::row::{Excerpt, Row, rows_wanted};
pub use self::sifting::{Rows, WordRow};

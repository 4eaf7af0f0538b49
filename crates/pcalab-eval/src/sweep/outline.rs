//! The part of a spec that says how to present its results. Reading it needs no data and no solvers.

use std::path::{Path, PathBuf};

use pcalab_data::{Error, Result};
use serde::de::DeserializeOwned;
use toml::Table;

use super::grid::{self, tables, typed};
use crate::results::files::{fault, read_text, versioned_keys};

const VERSION: i64 = 1;
const MOST_BYTES: u64 = 1_000_000;

/// A spec's title, figures and tables. A sweep does nothing with them: they are for whatever draws its results.
#[derive(Clone, Debug)]
pub struct Outline {
    /// Its heading.
    pub title: Option<String>,
    /// What names it in messages.
    path: PathBuf,
    figures: Vec<Table>,
    tables: Vec<Table>,
}

impl Outline {
    /// That of the spec at `path`.
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&read_spec(path)?, path)
    }

    /// That of the spec in `text`. `path` names it in messages.
    pub fn parse(text: &str, path: &Path) -> Result<Self> {
        Ok(Self::split(text, path)?.0)
    }

    /// The outline of a spec, and the keys that are left, which describe its trials.
    pub(super) fn split(text: &str, path: &Path) -> Result<(Self, Table)> {
        let mut top = versioned_keys(text, path, VERSION)?;
        let title = top.remove("title").as_ref().map(grid::text);
        let mut take = |key| tables(&mut top, key).map_err(|why| fault(path, why));
        let outline =
            Self { title, path: path.into(), figures: take("figures")?, tables: take("tables")? };
        Ok((outline, top))
    }

    /// Its `[[figures]]`, each read as a `T`.
    pub fn figures<T: DeserializeOwned>(&self) -> Result<Vec<T>> {
        self.each("figures", &self.figures)
    }

    /// Its `[[tables]]`, each read as a `T`.
    pub fn tables<T: DeserializeOwned>(&self) -> Result<Vec<T>> {
        self.each("tables", &self.tables)
    }

    /// The error for a fault in this spec.
    pub fn fault(&self, why: String) -> Error {
        fault(&self.path, why.trim_end())
    }

    fn each<T: DeserializeOwned>(&self, key: &str, listed: &[Table]) -> Result<Vec<T>> {
        let read = |(table, number): (&Table, usize)| {
            typed(table.clone())
                .map_err(|why| self.fault(format!("[[{key}]] number {number}: {why}")))
        };
        listed.iter().zip(1..).map(read).collect()
    }
}

/// The text of the spec at `path`.
pub(super) fn read_spec(path: &Path) -> Result<String> {
    read_text(path, MOST_BYTES)
}

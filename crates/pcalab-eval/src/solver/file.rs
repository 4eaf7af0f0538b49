//! The file that names outside solvers. It is the only place where a program can be named.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use pcalab::Family;
use pcalab_data::Result;
use serde::Deserialize;

use super::command::Command;
use super::process::Launch;
use super::python::Python;
use super::{Provenance, Settings, Solver};
use crate::results::files::{checksum, checksum_of, fault, read_text, versioned_keys};

const VERSION: i64 = 1;
const MOST_BYTES: u64 = 1_000_000;
const EXAMPLE: &str = r#"a line such as [mine], and then python = "mine.py:solve" or command = ["Rscript", "mine.R"]"#;

/// One table of the file.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `python` or `command`")]
struct Listing {
    python: Option<String>,
    command: Option<Vec<String>>,
    family: Option<Family>,
    #[serde(default)]
    settings: Settings,
    #[serde(default)]
    env: BTreeMap<String, String>,
    interpreter: Option<String>,
    #[serde(default)]
    operator: bool,
}

impl Solver {
    /// The solvers that the TOML file at `path` names. Nothing is run yet.
    pub fn read_all(path: &Path) -> Result<Vec<Self>> {
        let tables = versioned_keys(&read_text(path, MOST_BYTES)?, path, VERSION)?;
        if tables.is_empty() {
            return Err(fault(path, format!("it names no solver; write {EXAMPLE}")));
        }
        let whole_path = std::path::absolute(path).map_err(pcalab::Error::io("find", path))?;
        let folder = whole_path.parent().unwrap_or(&whole_path);
        let mut solvers = Vec::new();
        for (name, table) in tables {
            let listing = table.try_into::<Listing>().map_err(|error| {
                format!("{}; write {EXAMPLE}", error.to_string().trim_end().replace('\n', " "))
            });
            let solver = listing.and_then(|listing| listing.solver(&name, folder));
            solvers.push(solver.map_err(|why| fault(path, format!("[{name}]: {why}")))?);
        }
        Ok(solvers)
    }
}

impl Listing {
    /// The solver, whose paths start from `folder`.
    fn solver(self, name: &str, folder: &Path) -> Result<Solver, String> {
        let family = self.family.unwrap_or(Family::Classical);
        let launch = |program: &str, arguments: &[String]| Launch {
            name: program.into(),
            program: locate(program, folder),
            arguments: arguments.into(),
            folder: folder.into(),
            variables: self.env.clone(),
        };
        let provenance = |command: Vec<String>, files: &[&str]| Provenance {
            command,
            sources: checksums(files, folder).chain(self.checksum_of_variables()).collect(),
            settings: self.settings.clone(),
            versions: BTreeMap::new(),
        };
        let solver = match (&self.python, self.command.as_deref()) {
            (Some(target), None) => {
                let Some((module, _)) = target.rsplit_once(':') else {
                    return Err(format!(
                        r#"`python` is "{target}", but must name a file or a module and then a function, as in "mine.py:solve""#
                    ));
                };
                let interpreter = self.interpreter.as_deref().unwrap_or("python3");
                let mut arguments = vec![target.clone()];
                if self.operator {
                    arguments.push("operator".into());
                }
                if self.interpreter.is_some() {
                    arguments.push("installed-first".into());
                }
                let command = [&[interpreter.to_owned()], &arguments[..]].concat();
                let program = Python::new(launch(interpreter, &arguments));
                Solver::new(name, family, program, provenance(command, &[module]))
            }
            (None, Some(words @ [program, arguments @ ..])) => {
                if self.interpreter.is_some() || self.operator {
                    return Err("`interpreter` and `operator` go only with `python`".into());
                }
                let files: Vec<&str> = words.iter().map(String::as_str).collect();
                let program = Command(launch(program, arguments));
                Solver::new(name, family, program, provenance(words.into(), &files))
            }
            _ => return Err(format!("it needs one of `python` and `command`; write {EXAMPLE}")),
        };
        solver.map_err(|error| error.to_string())
    }

    /// A manifest gets passed around, and the values themselves may be secret.
    fn checksum_of_variables(&self) -> Option<(String, String)> {
        if self.env.is_empty() {
            return None;
        }
        Some(("env".into(), checksum_of(format!("{:?}", self.env).as_bytes()).ok()?))
    }
}

/// A bare name is left for the system to find on its path.
fn locate(program: &str, folder: &Path) -> PathBuf {
    if program.contains(std::path::is_separator) { folder.join(program) } else { program.into() }
}

/// The checksum of each of the `words` that names a file.
fn checksums(words: &[&str], folder: &Path) -> impl Iterator<Item = (String, String)> {
    let files = words.iter().filter(|word| folder.join(word).is_file());
    files.filter_map(|&word| Some((word.into(), checksum(&folder.join(word)).ok()?)))
}

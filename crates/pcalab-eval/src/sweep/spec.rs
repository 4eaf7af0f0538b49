//! From the text of a spec to its list of trials. `docs/sweeps.md` describes the keys.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pcalab::{Family, backends};
use pcalab_data::{ReadOptions, Result, Sample};
use serde::de::DeserializeOwned;
use toml::{Table, Value};

use super::recipe::recipe;
use super::trial::{Contender, DataOrigin, TrialData, TrialOptions};
use super::{Registry, Trial, grid};
use crate::results::files::{fault, read_text};

const VERSION: i64 = 1;
const MOST_BYTES: u64 = 1_000_000;
const MOST_TRIALS: usize = 100_000;

/// The result of reading part of a spec. Its error still lacks the file's name.
type SpecResult<T> = std::result::Result<T, String>;

/// A grid of trials, and the figures to draw of it.
#[derive(Clone, Debug)]
pub struct Spec {
    /// The TOML that it was read from.
    pub text: String,
    /// Its heading.
    pub title: Option<String>,
    /// In the order of the results.
    pub trials: Vec<Trial>,
    /// What names it in messages.
    path: PathBuf,
    figures: Vec<Table>,
    pub(super) registry: Registry,
}

impl Spec {
    /// Reads a spec for the built-in backends.
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&read_text(path, MOST_BYTES)?, path, backends::registry)
    }

    /// Reads a spec for the backends in `registry`. `path` names it in messages, and data files are
    /// found from its folder.
    pub fn parse(text: &str, path: &Path, registry: Registry) -> Result<Self> {
        let mut spec = Self {
            text: text.into(),
            title: None,
            trials: vec![],
            path: path.into(),
            figures: vec![],
            registry,
        };
        spec.fill(path.parent().unwrap_or(path)).map_err(|why| fault(path, why.trim_end()))?;
        Ok(spec)
    }

    /// Its `[[figures]]`, each read as a `T`. A sweep does nothing with them: they are for whatever
    /// draws its results.
    pub fn figures<T: DeserializeOwned>(&self) -> Result<Vec<T>> {
        let read = |(figure, number): (&Table, usize)| {
            typed(figure.clone())
                .map_err(|why| self.fault(format!("[[figures]] number {number}: {why}")))
        };
        self.figures.iter().zip(1..).map(read).collect()
    }

    /// The error for a fault in this spec.
    pub fn fault(&self, why: String) -> pcalab_data::Error {
        fault(&self.path, why)
    }

    fn fill(&mut self, folder: &Path) -> SpecResult<()> {
        let mut top: Table =
            self.text.parse().map_err(|error: toml::de::Error| error.to_string())?;
        match top.remove("format_version") {
            None | Some(Value::Integer(VERSION)) => {}
            Some(other) => {
                return Err(format!(
                    "format_version is {other}, and this pcalab reads only {VERSION}"
                ));
            }
        }
        self.title = top.remove("title").as_ref().map(grid::text);
        self.figures = tables(&mut top, "figures")?;
        let data = tables(&mut top, "data")?;
        let shared = grid::take(&mut top, &shared_keys());
        if let Some(key) = top.keys().next() {
            return Err(format!(
                "there is no key `{key}` at the top; the keys are title, data, figures, {}",
                shared_keys().join(", ")
            ));
        }
        if data.is_empty() {
            return Err(
                "it has no data; add a [[data]] table with a `generator`, a `file` or a `sample`"
                    .into(),
            );
        }
        for (table, number) in data.into_iter().zip(1..) {
            self.add(shared.clone().into_iter().chain(table).collect(), folder)
                .map_err(|why| format!("[[data]] number {number}: {why}"))?;
        }
        let mut seen = HashSet::new();
        self.trials.retain(|trial| seen.insert(trial.name.clone()));
        Ok(())
    }

    /// Adds the trials of one `[[data]]` table, in an order that keeps those of one problem together.
    fn add(&mut self, mut table: Table, folder: &Path) -> SpecResult<()> {
        let seeds = seeds(table.remove("seeds"))?;
        let backends = self.backends(table.remove("backends"))?;
        let options = grid::take(&mut table, &option_keys());
        // For a file, these lists pick columns and are not axes. For a generator, `columns` is a size.
        let read = if table.contains_key("generator") {
            Table::new()
        } else {
            grid::take(&mut table, &["columns", "exclude"])
        };
        let each_backend = backends.iter().map(grid::size).fold(0, usize::saturating_add);
        let count = [grid::size(&table), grid::size(&options), seeds.len()]
            .into_iter()
            .fold(each_backend, usize::saturating_mul);
        if count.saturating_add(self.trials.len()) > MOST_TRIALS {
            return Err(format!(
                "its {count} trials take the sweep over the limit of {MOST_TRIALS}; shorten a list, or split the spec"
            ));
        }
        let is_list = |key: &&str| {
            backends
                .iter()
                .chain([&options])
                .any(|table| table.get(*key).is_some_and(Value::is_array))
        };
        if let Some(key) = TrialOptions::EFFORT.into_iter().find(is_list) {
            return Err(format!(
                "`{key}` changes no answer, so it must be one number and not a list"
            ));
        }
        let mut choices = Vec::new();
        for shared in grid::points(&options)? {
            for backend in &backends {
                for point in grid::points(backend)? {
                    choices.push(self.fit_choice(shared.clone(), point)?);
                }
            }
        }
        for point in grid::points(&table)? {
            let data = Arc::new(dataset(point, &read, folder)?);
            for &seed in &seeds {
                self.trials.extend(choices.iter().map(|choice| choice.trial(&data, seed)));
            }
        }
        Ok(())
    }

    /// A table for each backend listed, or for each classical one.
    fn backends(&self, listed: Option<Value>) -> SpecResult<Vec<Table>> {
        let about = (self.registry)().into_iter().map(|backend| backend.describe());
        let classical =
            about.filter(|about| about.family == Family::Classical).map(|about| about.name);
        let listed = listed.unwrap_or_else(|| classical.collect::<Vec<_>>().into());
        let table = |item: &Value| match item {
            Value::String(_) => Some(Table::from_iter([("name".into(), item.clone())])),
            Value::Table(table) if table.contains_key("name") => Some(table.clone()),
            _ => None,
        };
        let tables: Option<Vec<Table>> = grid::axis(&listed).iter().map(table).collect();
        tables.filter(|tables| !tables.is_empty()).ok_or_else(|| {
            r#"`backends` must list names or tables with a name, such as ["svd", { name = "randomized", iterations = [1, 2] }]"#.into()
        })
    }

    /// One point of a backend's table, under the `options` that it inherits.
    fn fit_choice(&self, mut options: Table, mut point: Table) -> SpecResult<FitChoice> {
        options.extend(grid::take(&mut point, &option_keys()));
        let name = point.remove("name").as_ref().map(grid::text).unwrap_or_default();
        let contender = Contender { name, settings: grid::cells(&point) };
        contender.backend(self.registry).map_err(|error| error.to_string())?;
        let stated = grid::assignments(&grid::cells(&grid::take(
            &mut options.clone(),
            &TrialOptions::NAMING,
        )));
        let options: TrialOptions = typed(options)?;
        options.check().map_err(|error| error.to_string())?;
        Ok(FitChoice { contender: Arc::new(contender), options, stated })
    }
}

/// A backend with one choice of settings and options, which is tried on each data set and seed.
struct FitChoice {
    contender: Arc<Contender>,
    options: TrialOptions,
    /// The options that the spec states and that are part of a trial's name.
    stated: String,
}

impl FitChoice {
    fn trial(&self, data: &Arc<TrialData>, seed: u64) -> Trial {
        let name = format!(
            "{}{} on {}{}{} seed={seed}",
            self.contender.name,
            grid::assignments(&self.contender.settings),
            data.name,
            grid::assignments(&data.parameters),
            self.stated
        );
        let contender = self.contender.clone();
        Trial { name, seed, data: data.clone(), options: self.options, contender }
    }
}

fn option_keys() -> Vec<&'static str> {
    [&TrialOptions::NAMING[..], &TrialOptions::EFFORT].concat()
}

/// The keys that a `[[data]]` table inherits from the top.
fn shared_keys() -> Vec<&'static str> {
    [vec!["backends", "seeds"], option_keys()].concat()
}

fn typed<T: DeserializeOwned>(table: Table) -> SpecResult<T> {
    table
        .try_into()
        .map_err(|error: toml::de::Error| error.to_string().trim_end().replace('\n', " "))
}

fn tables(top: &mut Table, key: &str) -> SpecResult<Vec<Table>> {
    let listed = top.remove(key).unwrap_or(Value::Array(vec![]));
    let tables: Option<_> =
        grid::axis(&listed).iter().map(|item| item.as_table().cloned()).collect();
    tables.ok_or_else(|| format!("`{key}` must be tables, each under a line [[{key}]]"))
}

fn seeds(given: Option<Value>) -> SpecResult<Vec<u64>> {
    let seeds: Option<Vec<u64>> = match given.unwrap_or(Value::Integer(1)) {
        Value::Integer(count @ 1..) if count <= MOST_TRIALS as i64 => {
            Some((0..count as u64).collect())
        }
        list => list.try_into().ok(),
    };
    seeds.filter(|seeds| !seeds.is_empty()).ok_or_else(|| {
        format!("`seeds` must be a count from 1 to {MOST_TRIALS}, or a list such as [0, 42]")
    })
}

/// One point of a `[[data]]` table. `read` holds the columns to pick from a file.
fn dataset(mut point: Table, read: &Table, folder: &Path) -> SpecResult<TrialData> {
    let name = point.remove("name").as_ref().map(grid::text);
    let mut parameters = grid::cells(&point);
    parameters
        .extend(read.iter().map(|(key, value)| (format!("read.{key}"), items(value).join(" "))));
    let list = |key: &str| read.get(key).map(items).unwrap_or_default();
    let options =
        ReadOptions { columns: list("columns"), exclude: list("exclude"), ..Default::default() };
    let only = |key: &str| if point.len() == 1 { point.get(key).map(grid::text) } else { None };
    let (key, origin) = if point.contains_key("generator") {
        let other_keys = [vec!["name"], shared_keys()].concat();
        ("generator", DataOrigin::Generated(recipe(point, &other_keys)?))
    } else if let Some(written) = only("file") {
        ("file", DataOrigin::File { path: folder.join(&written), written, options })
    } else if let Some(name) = only("sample") {
        let sample = Sample::by_name(&name).map_err(|error| error.to_string())?;
        ("sample", DataOrigin::Sample(sample, options))
    } else {
        return Err(format!(
            "it has the keys [{}], but needs a `generator`, or else just a `file` or a `sample` \
             with any of name, columns, exclude, {}",
            point.keys().cloned().collect::<Vec<_>>().join(", "),
            shared_keys().join(", ")
        ));
    };
    // Without a name of its own, the data is called after its origin.
    let place = parameters.iter().position(|(other, _)| other == key).unwrap_or(0);
    let name = name.unwrap_or_else(|| parameters.remove(place).1);
    Ok(TrialData { name: name.trim().into(), parameters, origin })
}

fn items(list: &Value) -> Vec<String> {
    match list {
        Value::String(text) => text.split(',').map(String::from).collect(),
        _ => grid::listed_values(list),
    }
}

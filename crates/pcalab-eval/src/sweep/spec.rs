//! From the text of a spec to its list of trials. `docs/sweeps.md` describes the keys.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use pcalab_data::{ReadOptions, Result, Sample};
use toml::{Table, Value};

use super::grid::{self, SpecResult, tables, typed};
use super::outline::{Outline, read_spec};
use super::recipe::recipe;
use super::roster::{Method, Registry, Roster};
use super::trial::{DataOrigin, Trial, TrialData, TrialOptions};
use crate::solver::Solver;

const MOST_TRIALS: usize = 100_000;

/// A grid of trials, and how to present their results.
#[derive(Clone, Debug)]
pub struct Spec {
    /// The TOML that it was read from.
    pub text: String,
    /// Its title, figures and tables.
    pub outline: Outline,
    /// In the order of the results.
    pub trials: Vec<Trial>,
    pub(super) roster: Roster,
}

/// Which of a spec's backends and seeds get trials.
#[derive(Clone, Copy)]
pub(super) enum Scope<'a> {
    Everything,
    /// One side of a pair, on the first seed. If the spec lists only the `other`, it gets that one's settings.
    Side {
        own: &'a str,
        other: &'a str,
    },
}

impl Spec {
    /// Reads a spec for the built-in backends.
    pub fn read(path: &Path) -> Result<Self> {
        Self::read_for(path, Roster::with_solvers(Vec::new()))
    }

    /// Reads a spec for the backends and outside solvers of a `roster`.
    pub fn read_for(path: &Path, roster: Roster) -> Result<Self> {
        Self::parse_for(&read_spec(path)?, path, roster)
    }

    /// Reads a spec for the backends in `registry`. `path` names it in messages, and data files are
    /// found from its folder.
    pub fn parse(text: &str, path: &Path, registry: Registry) -> Result<Self> {
        Self::parse_for(text, path, Roster { registry, solvers: Vec::new() })
    }

    /// [`parse`](Self::parse) for the backends and outside solvers of a `roster`.
    pub fn parse_for(text: &str, path: &Path, roster: Roster) -> Result<Self> {
        Self::parse_within(text, path, roster, Scope::Everything)
    }

    pub(super) fn parse_within(
        text: &str,
        path: &Path,
        roster: Roster,
        scope: Scope<'_>,
    ) -> Result<Self> {
        let (outline, grid) = Outline::split(text, path)?;
        let mut spec = Self { text: text.into(), outline, trials: vec![], roster };
        let folder = path.parent().unwrap_or(path);
        spec.fill(grid, folder, scope).map_err(|why| spec.outline.fault(why))?;
        Ok(spec)
    }

    /// The outside solvers that its trials run.
    pub fn solvers(&self) -> impl Iterator<Item = &Solver> {
        let is_used =
            |solver: &&Solver| self.trials.iter().any(|trial| trial.method.name == solver.name());
        self.roster.solvers.iter().filter(is_used)
    }

    fn fill(&mut self, mut top: Table, folder: &Path, scope: Scope<'_>) -> SpecResult<()> {
        let data = tables(&mut top, "data")?;
        let shared = grid::take(&mut top, &shared_keys());
        if let Some(key) = top.keys().next() {
            return Err(format!(
                "there is no key `{key}` at the top; the keys are title, data, figures, tables, {}",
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
            self.add(shared.clone().into_iter().chain(table).collect(), folder, scope)
                .map_err(|why| format!("[[data]] number {number}: {why}"))?;
        }
        let mut seen = HashSet::new();
        self.trials.retain(|trial| seen.insert(trial.name.clone()));
        Ok(())
    }

    /// Adds the trials of one `[[data]]` table, in an order that keeps those of one problem together.
    fn add(&mut self, mut table: Table, folder: &Path, scope: Scope<'_>) -> SpecResult<()> {
        let mut seeds = seeds(table.remove("seeds"))?;
        let mut backends = self.backends(table.remove("backends"))?;
        if let Scope::Side { own, other } = scope {
            seeds.truncate(1);
            backends = one_side(&backends, own, other);
        }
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

    /// A table for each backend listed, or for each of the roster's usual ones.
    fn backends(&self, listed: Option<Value>) -> SpecResult<Vec<Table>> {
        let listed = listed.unwrap_or_else(|| self.roster.usual_names().into());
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
        let method = Method { name, settings: grid::cells(&point), values: point };
        self.roster.contender(&method).map_err(|error| error.to_string())?;
        let stated = grid::assignments(&grid::cells(&grid::take(
            &mut options.clone(),
            &TrialOptions::NAMING,
        )));
        let options: TrialOptions = typed(options)?;
        options.check().map_err(|error| error.to_string())?;
        Ok(FitChoice { method: Arc::new(method), options, stated })
    }
}

/// A backend with one choice of settings and options, which is tried on each data set and seed.
struct FitChoice {
    method: Arc<Method>,
    options: TrialOptions,
    /// The options that the spec states and that are part of a trial's name.
    stated: String,
}

impl FitChoice {
    fn trial(&self, data: &Arc<TrialData>, seed: u64) -> Trial {
        let name = format!(
            "{}{} on {}{}{} seed={seed}",
            self.method.name,
            grid::assignments(&self.method.settings),
            data.name,
            grid::assignments(&data.parameters),
            self.stated
        );
        let method = self.method.clone();
        Trial { name, seed, data: data.clone(), options: self.options, method }
    }
}

fn option_keys() -> Vec<&'static str> {
    [&TrialOptions::NAMING[..], &TrialOptions::EFFORT].concat()
}

/// The keys that a `[[data]]` table inherits from the top.
fn shared_keys() -> Vec<&'static str> {
    [vec!["backends", "seeds"], option_keys()].concat()
}

/// The tables of the backend called `own`, or failing that, those of the `other` under its name.
fn one_side(backends: &[Table], own: &str, other: &str) -> Vec<Table> {
    let called = |name: &str| -> Vec<Table> {
        backends.iter().filter(|table| grid::text(&table["name"]) == name).cloned().collect()
    };
    let listed = [called(own), called(other)].into_iter().find(|tables| !tables.is_empty());
    let mut tables = listed.unwrap_or_else(|| vec![Table::new()]);
    for table in &mut tables {
        table.insert("name".into(), own.into());
    }
    tables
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

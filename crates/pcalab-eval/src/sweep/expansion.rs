//! From the keys of a spec to its trials: every combination of data, seeds, options and backends.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use toml::{Table, Value};

use super::data_table::DataTable;
use super::grid::{self, SpecResult, tables, typed};
use super::roster::{Method, Roster};
use super::trial::{Trial, TrialData, TrialOptions, option_keys, shared_keys};

const MOST_TRIALS: usize = 100_000;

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

/// The trials of the keys at the `top` of a spec, whose files are found from `folder`.
pub(super) fn trials_of(
    mut top: Table,
    folder: &Path,
    roster: &Roster,
    scope: Scope<'_>,
) -> SpecResult<Vec<Trial>> {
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
    let mut expansion = Expansion { folder, roster, scope, trials: Vec::new() };
    for (table, number) in data.into_iter().zip(1..) {
        expansion
            .add(shared.clone().into_iter().chain(table).collect())
            .map_err(|why| format!("[[data]] number {number}: {why}"))?;
    }
    let mut seen = HashSet::new();
    expansion.trials.retain(|trial| seen.insert(trial.name.clone()));
    Ok(expansion.trials)
}

/// The trials so far.
struct Expansion<'a> {
    folder: &'a Path,
    roster: &'a Roster,
    scope: Scope<'a>,
    trials: Vec<Trial>,
}

impl Expansion<'_> {
    /// Adds the trials of one `[[data]]` table, in an order that keeps those of one problem together.
    fn add(&mut self, mut table: Table) -> SpecResult<()> {
        let mut seeds = seeds(table.remove("seeds"))?;
        let mut backends = self.backends(table.remove("backends"))?;
        if let Scope::Side { own, other } = self.scope {
            seeds.truncate(1);
            backends = one_side(&backends, own, other);
        }
        let options = grid::take(&mut table, &option_keys());
        let data_table = DataTable::new(table)?;
        let each_backend = backends.iter().map(grid::size).fold(0, usize::saturating_add);
        let count = [data_table.size(), grid::size(&options), seeds.len()]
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
        for data in data_table.data_sets(self.folder)?.into_iter().map(Arc::new) {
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

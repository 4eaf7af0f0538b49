//! The keys of a `[[data]]` table that say what its data is.

use std::path::Path;

use pcalab_data::Sample;
use toml::Table;

use super::grid::{self, SpecResult};
use super::input;
use super::recipe::recipe;
use super::trial::{DataOrigin, TrialData, shared_keys};

const GENERATOR: &str = "generator";
const FILE: &str = "file";
const SAMPLE: &str = "sample";

/// A grid of data sets.
pub(super) struct DataTable {
    /// The key that says where they come from.
    origin_key: &'static str,
    axes: Table,
    /// The input options whose one value is a list.
    lists: Table,
}

impl DataTable {
    /// `table` must have lost the keys that it shares with the top of the spec.
    pub fn new(mut table: Table) -> SpecResult<Self> {
        let mut origin_keys = vec![GENERATOR, FILE, SAMPLE];
        origin_keys.retain(|key| table.contains_key(*key));
        let [origin_key] = origin_keys[..] else {
            return Err("it needs just one of `generator`, `file` and `sample`".into());
        };
        if origin_key == GENERATOR {
            return Ok(Self { origin_key, axes: table, lists: Table::new() });
        }
        let known = [vec!["name", origin_key], input::keys(), shared_keys()].concat();
        if let Some(key) = table.keys().find(|key| !known.contains(&key.as_str())) {
            return Err(format!("there is no key `{key}`; the keys are {}", known.join(", ")));
        }
        let lists = grid::take(&mut table, &input::list_keys());
        Ok(Self { origin_key, axes: table, lists })
    }

    /// How many data sets there are.
    pub fn size(&self) -> usize {
        grid::size(&self.axes)
    }

    /// Each of them. The path of a file starts from `folder`.
    pub fn data_sets(&self, folder: &Path) -> SpecResult<Vec<TrialData>> {
        grid::points(&self.axes)?.into_iter().map(|point| self.data_set(point, folder)).collect()
    }

    fn data_set(&self, mut point: Table, folder: &Path) -> SpecResult<TrialData> {
        let own_name = point.remove("name").as_ref().map(grid::text);
        let written = grid::text(&point[self.origin_key]);
        let (origin, mut parameters) = if self.origin_key == GENERATOR {
            let other_keys = [vec!["name"], shared_keys()].concat();
            let parameters = grid::cells(&point);
            (DataOrigin::Generated(recipe(point, &other_keys)?), parameters)
        } else {
            point.extend(self.lists.clone());
            let (options, mut parameters) = input::options(&point, folder)?;
            parameters.insert(0, (self.origin_key.into(), written.clone()));
            let origin = if self.origin_key == FILE {
                DataOrigin::File { path: folder.join(&written), written: written.clone(), options }
            } else {
                let sample = Sample::by_name(&written).map_err(|error| error.to_string())?;
                DataOrigin::Sample(sample, options)
            };
            (origin, parameters)
        };
        // Without a name of its own, the data is called after its origin.
        if own_name.is_none() {
            parameters.retain(|(key, _)| key != self.origin_key);
        }
        Ok(TrialData { name: own_name.unwrap_or(written).trim().into(), parameters, origin })
    }
}

//! Opening a file together with a side table of its labels.

use std::path::Path;

use super::{Dataset, Need, lock};
use crate::error::{Error, Result};
use crate::options::ReadOptions;
use crate::origin::Origin;
use crate::side::SideTable;

impl Dataset {
    /// With the labels of a `side` table. Matching them takes a pass of its own.
    pub(super) fn beside(
        side: SideTable,
        name: &str,
        origin: Origin,
        options: &ReadOptions,
        need: Need,
    ) -> Result<Self> {
        let origin = if need == Need::Whole {
            origin
        } else {
            origin.repeatable().map_err(pcalab::Error::io("read", Path::new(name)))?
        };
        let options = side.options_for_data(options);
        let mut data = Self::begin(name, origin, &options, need)
            .map_err(|fault| Error::content(name, side.advise(fault, options.label.as_deref())))?;
        let mut survey = side.survey();
        data.for_each_table(|table| {
            survey.add(table);
            Ok::<(), Error>(())
        })?;
        let side = side.join(&survey, &data.table)?;
        side.attach(&mut data.table);
        data.table.notes.push(side.note.clone());
        lock(&data.notes).push(side.note.clone());
        if !data.is_whole {
            // Its labels come with the tables of each pass.
            data.table.labels.clear();
            data.side = Some(side);
        }
        Ok(data)
    }
}

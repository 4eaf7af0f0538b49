use super::{Robust, RobustRows};
use crate::{
    Abilities, Access, Accuracy, Backend, Cost, Data, Decomposition, Description, Error, Family,
    Job, Parameter, Request, Result, Setting,
};

/// Robust PCA that chooses between repairing cells and leaving out rows.
///
/// **Method.** A setting that belongs to [`Robust`] or to [`RobustRows`] chooses that backend. With none,
/// it is [`Robust`] if the table has at least [`Robust::NARROWEST`] rows and columns, and otherwise
/// [`RobustRows`], since in so narrow a table a corrupt cell cannot be singled out.
///
/// **Cost and accuracy** are those of the backend that it chooses, and the model bears that one's name.
///
/// ```
/// use pcalab::{Mat, Pca, backends::RobustAuto};
/// let mut narrow = Mat::from_fn(50, 3, |i, j| ((i * (j + 2)) as f64).sin());
/// narrow[(7, 0)] = 100.0;
/// let model = Pca::new().fit_with(&RobustAuto::default(), &narrow)?;
/// assert_eq!(model.run().backend, "robust-rows");
/// # Ok::<(), pcalab::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct RobustAuto {
    /// The settings for corrupt cells.
    pub cells: Robust,
    /// For outlying rows, the chance that a good row stays within each of the two cut-offs.
    pub level: Option<f64>,
}

impl RobustAuto {
    fn asks_for_cells(&self) -> bool {
        let Robust { method, rank, lambda } = self.cells;
        method.is_some() || rank.is_some() || lambda.is_some()
    }

    /// The backend for a table whose shorter side has this length.
    fn chosen(&self, short_side: usize) -> Box<dyn Backend> {
        if let Some(level) = self.level {
            Box::new(RobustRows { level })
        } else if self.asks_for_cells() || short_side >= Robust::NARROWEST {
            Box::new(self.cells)
        } else {
            Box::new(RobustRows::default())
        }
    }
}

impl Backend for RobustAuto {
    fn describe(&self) -> Description {
        Description {
            name: "robust-auto",
            method: "`robust` from 20 rows and 20 columns up, and otherwise `robust-rows`",
            family: Family::Robust,
            accuracy: Accuracy::ToTolerance,
            access: Access::Dense,
        }
    }

    fn cost(&self, job: &Job) -> Cost {
        self.chosen(job.short_side()).cost(job)
    }

    /// Until the shape is known, it has the abilities of each backend that its settings leave open.
    fn abilities(&self) -> Abilities {
        let may_repair_cells = self.level.is_none();
        Abilities {
            missing_values: may_repair_cells,
            splits_cells: may_repair_cells,
            flags_rows: !self.asks_for_cells(),
            delegates: true,
            ..Abilities::of(self.describe())
        }
    }

    fn decompose(&self, data: Data<'_>, request: &Request) -> Result<Decomposition> {
        if let Some(level) = self.level
            && self.asks_for_cells()
        {
            let allowed = "left out when a setting for corrupt cells is given";
            return Err(Error::setting(Parameter::RobustLevel, level, allowed));
        }
        let (rows, columns) = data.shape();
        let backend = self.chosen(rows.min(columns));
        let mut found = backend.decompose(data, request)?;
        found.delegate = Some(backend.describe().name);
        Ok(found)
    }

    fn settings(&mut self) -> Vec<Setting<'_>> {
        let mut settings = self.cells.settings();
        settings.push(Setting {
            key: "level",
            help: "the chance that a good row stays within each cut-off; it chooses `robust-rows`",
            value: &mut self.level,
        });
        settings
    }
}

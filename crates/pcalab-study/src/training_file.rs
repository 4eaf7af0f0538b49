//! How a model's training file was read, as options for reading another.

use pcalab::Model;
use pcalab_data::{FormerWeights, Missing, ReadOptions};

/// Whether `model` gives results for a row with NaN in it, by filling or repairing the row.
pub fn takes_missing_values(model: &Model) -> bool {
    model.fills_gaps() || model.subspace().is_some()
}

/// Whether `model` leaves out a row with a missing value, as it did in training.
pub fn drops_incomplete_rows(model: &Model) -> bool {
    model.gaps().drop && !model.fills_gaps()
}

/// The options that were `asked` for, and the `model`'s own where they say nothing.
pub(crate) fn as_in_training(asked: &ReadOptions, model: &Model) -> ReadOptions {
    let mut options = asked.clone();
    options.expected = model.input_names();
    options.alleles = model.encoder().alleles().cloned();
    options.exclude.extend(options.weights.take());
    if let Some(position) = model.gaps().weights_column {
        let numeric = model.n_inputs() - model.preprocessing().indicators;
        let others = numeric + model.categories().len();
        options.former_weights = Some(FormerWeights { position, others });
    }
    if options.codes.is_empty() {
        options.codes.clone_from(&model.gaps().codes);
    }
    options.levels = model.categories().into();
    if options.categorical.is_empty() {
        options.categorical = options.levels.iter().map(|column| column.name.clone()).collect();
    }
    options.missing = match asked.missing {
        Missing::Mean | Missing::Ppca => Missing::Keep,
        Missing::Refuse if drops_incomplete_rows(model) => Missing::Drop,
        other => other,
    };
    options.keeping_gaps(takes_missing_values(model))
}

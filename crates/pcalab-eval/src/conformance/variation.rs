//! The ways in which a problem can differ from plain PCA of dense rows.

use pcalab::Abilities;

/// How the rows reach the fit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Form {
    Dense,
    Sparse,
    /// In blocks, which are read again for each pass.
    Stream,
    /// As the merged summaries of the blocks.
    Summary,
    /// Through products alone.
    Operator,
}

/// The form of a problem's data, and the options of its fit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Variation {
    pub form: Form,
    pub is_standardized: bool,
    pub is_centred: bool,
    pub is_weighted: bool,
}

impl Variation {
    pub const PLAIN: Self =
        Self { form: Form::Dense, is_standardized: false, is_centred: true, is_weighted: false };

    /// Each single departure from the plain problem, with the name of the property that tries it.
    pub const ALL: [(&str, Self); 7] = [
        ("standardises", Self { is_standardized: true, ..Self::PLAIN }),
        ("fits without centring", Self { is_centred: false, ..Self::PLAIN }),
        ("weights the rows", Self { is_weighted: true, ..Self::PLAIN }),
        ("fits sparse data", Self { form: Form::Sparse, ..Self::PLAIN }),
        ("fits a stream", Self { form: Form::Stream, ..Self::PLAIN }),
        ("fits a summary", Self { form: Form::Summary, ..Self::PLAIN }),
        ("fits an operator", Self { form: Form::Operator, ..Self::PLAIN }),
    ];

    /// Whether a backend with these `abilities` has said that it takes such a problem.
    pub fn is_declared(self, abilities: Abilities) -> bool {
        let takes_form = match self.form {
            Form::Dense => true,
            Form::Sparse => abilities.sparse,
            Form::Stream | Form::Summary => abilities.streams,
            Form::Operator => abilities.operators,
        };
        takes_form
            && (self.is_centred || abilities.uncentred)
            && (!self.is_weighted || abilities.weights)
    }

    /// The variation to try for a problem with this `seed`. Each option is tried alone on dense rows, and
    /// every other form with a choice of the options that are declared.
    pub fn combined(self, abilities: Abilities, seed: u64) -> Self {
        if self.form == Form::Dense {
            return self;
        }
        let bit = |place: u32| (seed >> place) & 1 == 1;
        Self {
            form: self.form,
            is_standardized: bit(1),
            is_centred: bit(2) || !abilities.uncentred,
            is_weighted: bit(3) && abilities.weights && self.form != Form::Operator,
        }
    }
}

//! The libraries' remedies, as the keyword arguments that a user of Python would give.

use pcalab::{Alternative, Parameter, Remedy, Wording};
use pcalab_data::{InputOption, ReadMessage, ReadWording};
use pcalab_eval::diagnose::{Diagnosis, DiagnosisKind};
use pcalab_report::FitWording;

/// Python's wording. An estimator and a function such as `compare` name their parameters differently.
#[derive(Clone, Copy, Debug)]
pub enum Keywords {
    /// For the user of an estimator.
    OfEstimators,
    /// For the caller of `read`, `compare` or `advise`.
    OfFunctions,
}

impl Keywords {
    /// The text of each of the notes from reading a file.
    pub fn reading_notes(self, notes: &[ReadMessage]) -> Vec<String> {
        notes.iter().map(|note| note.worded(&self)).collect()
    }

    fn pick(self, of_estimators: &str, of_functions: &str) -> String {
        match self {
            Self::OfEstimators => of_estimators.into(),
            Self::OfFunctions => of_functions.into(),
        }
    }

    fn alternative(self, alternative: Alternative) -> String {
        match alternative {
            Alternative::Auto => self.pick("use PCA(svd_solver='auto')", "use the backend 'auto'"),
            Alternative::Incremental => {
                self.pick("use IncrementalPCA", "use the backend 'incremental'")
            }
            Alternative::RobustRows => {
                self.pick("use corruption='rows'", "use the backend 'robust-rows'")
            }
            Alternative::RobustMixture => {
                self.pick("try method='mixture'", "try settings={'robust.method': 'mixture'}")
            }
            Alternative::ExactKernel => {
                self.pick("use eigen_solver='auto'", "use the backend 'kernel'")
            }
            Alternative::Nystrom => {
                self.pick("use eigen_solver='nystrom'", "use the backend 'kernel-nystrom'")
            }
        }
    }
}

impl Wording for Keywords {
    fn parameter(&self, parameter: Parameter) -> String {
        match parameter {
            Parameter::Components => self.pick("n_components", "k"),
            Parameter::Tolerance => "tol".into(),
            Parameter::Memory => "the memory that is free".into(),
            Parameter::RowTotal => "row_total".into(),
            Parameter::Log => "log".into(),
            Parameter::MostVariable => "most_variable".into(),
            Parameter::RobustMethod => self.pick("method", "settings['robust.method']"),
            Parameter::RobustRank => self.pick("rank", "settings['robust.rank']"),
            Parameter::RobustLambda => self.pick("sparse_weight", "settings['robust.lambda']"),
            Parameter::RobustLevel => self.pick("level", "settings['robust-rows.level']"),
            Parameter::Gamma => self.pick("gamma", "settings['gamma']"),
            Parameter::Degree => self.pick("degree", "settings['degree']"),
            Parameter::Neighbors => self.pick("n_neighbors", "settings['neighbors']"),
            Parameter::Landmarks => {
                self.pick("n_landmarks", "settings['kernel-nystrom.landmarks']")
            }
        }
    }

    fn remedy(&self, remedy: &Remedy) -> String {
        match remedy {
            Remedy::Raise(Parameter::Memory) => "make more memory available".into(),
            Remedy::Give(parameter) => format!("give {}", self.parameter(*parameter)),
            Remedy::Raise(parameter) => format!("raise {}", self.parameter(*parameter)),
            Remedy::Lower(parameter) => format!("lower {}", self.parameter(*parameter)),
            Remedy::Use(alternative) => self.alternative(*alternative),
            Remedy::AnotherBackend => self.pick("try another solver", "try another backend"),
            Remedy::Standardize => "give standardize=True".into(),
            Remedy::Other(instruction) => instruction.clone(),
        }
    }
}

impl ReadWording for Keywords {
    fn option(&self, option: &InputOption, value: Option<&str>) -> String {
        let truth = |is_true| if is_true { "True".into() } else { "False".into() };
        let unknown = if option.takes_list() { "[...]" } else { "..." };
        let literal = option.literal(value, text_or_number, truth);
        format!("{}={}", keyword(option), literal.as_deref().unwrap_or(unknown))
    }
}

/// `text` as a literal. It is a number if `str` would turn that back into it.
fn text_or_number(text: &str) -> String {
    let is_plain = |number: f64| number.is_finite() && number.to_string() == text;
    if text.parse().is_ok_and(is_plain) {
        return text.into();
    }
    format!("'{}'", text.replace('\\', r"\\").replace('\'', r"\'"))
}

/// The keyword argument for an `option`.
pub fn keyword(option: &InputOption) -> String {
    option.name.replace('-', "_")
}

impl FitWording for Keywords {
    fn next_step(&self, diagnosis: &Diagnosis, _target: Option<&str>) -> String {
        format!("try {}", what_to_try(diagnosis.kind))
    }
}

/// What to try after a diagnosis of this `kind`, in words that follow "try".
pub fn what_to_try(kind: DiagnosisKind) -> &'static str {
    match kind {
        DiagnosisKind::OneColumn => "standardize=True",
        DiagnosisKind::OutlyingRows => {
            "RobustPCA(corruption='rows'), or 'cells' if only scattered cells are wrong"
        }
        DiagnosisKind::Curved => {
            "KernelPCA(2, kernel='isomap'), or KernelPCA(5, kernel='rbf', gamma='median')"
        }
        DiagnosisKind::Categorical => "MixedPCA, with those columns as categorical",
        DiagnosisKind::NoStructure => "the columns as they are",
        DiagnosisKind::BlindToTarget => {
            "a larger n_components; evaluate(X, y) tries that and linear discriminants"
        }
    }
}

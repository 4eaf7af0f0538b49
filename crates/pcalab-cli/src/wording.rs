//! The libraries' remedies, as the flags that a user of the command would give.

use pcalab::{Alternative, Parameter, PlainWording, Remedy, Wording};
use pcalab_data::{InputOption, ReadWording, Takes};
use pcalab_eval::diagnose::{Diagnosis, DiagnosisKind};
use pcalab_report::FitWording;

/// The most columns that are spelt out in a flag.
const LISTED_COLUMNS: usize = 12;

/// The command's wording.
#[derive(Debug)]
pub struct Flags;

/// How a parameter is given on the command line.
enum Spelling {
    /// By a flag of its own.
    Flag(&'static str),
    /// By `--set`, under this key.
    Setting(&'static str),
}

fn spelling(parameter: Parameter) -> Spelling {
    match parameter {
        Parameter::Components => Spelling::Flag("-k"),
        Parameter::Tolerance => Spelling::Flag("--tol"),
        Parameter::Memory => Spelling::Flag("--memory"),
        Parameter::RowTotal => Spelling::Flag("--row-total"),
        Parameter::Log => Spelling::Flag("--log"),
        Parameter::MostVariable => Spelling::Flag("--most-variable"),
        Parameter::RobustMethod => Spelling::Setting("method"),
        Parameter::RobustRank => Spelling::Setting("rank"),
        Parameter::RobustLambda => Spelling::Setting("lambda"),
        Parameter::RobustLevel => Spelling::Setting("level"),
        Parameter::Gamma => Spelling::Setting("gamma"),
        Parameter::Degree => Spelling::Setting("degree"),
        Parameter::Neighbors => Spelling::Setting("neighbors"),
        Parameter::Landmarks => Spelling::Setting("landmarks"),
    }
}

/// The instruction to give, raise or lower a `parameter`, whichever the `verb` says.
fn change(verb: &str, parameter: Parameter) -> String {
    match spelling(parameter) {
        Spelling::Flag(flag) => format!("{verb} {flag}"),
        Spelling::Setting(key) => format!("{verb} --set {key}=…"),
    }
}

impl Wording for Flags {
    fn parameter(&self, parameter: Parameter) -> String {
        match spelling(parameter) {
            Spelling::Flag(flag) => flag.into(),
            // The library's name for a setting is one that --set takes too.
            Spelling::Setting(_) => PlainWording.parameter(parameter),
        }
    }

    fn remedy(&self, remedy: &Remedy) -> String {
        match remedy {
            Remedy::Give(parameter) => change("give", *parameter),
            Remedy::Raise(parameter) => change("raise", *parameter),
            Remedy::Lower(parameter) => change("lower", *parameter),
            Remedy::Use(Alternative::Auto) => "try --backend auto".into(),
            Remedy::Use(Alternative::Incremental) => "try --backend incremental".into(),
            Remedy::Use(Alternative::RobustRows) => "try --backend robust-rows".into(),
            Remedy::Use(Alternative::RobustMixture) => "try --set method=mixture".into(),
            Remedy::Use(Alternative::ExactKernel) => "try --backend kernel".into(),
            Remedy::Use(Alternative::Nystrom) => "try --backend kernel-nystrom".into(),
            Remedy::AnotherBackend => "try another backend".into(),
            Remedy::Standardize => "give --standardize".into(),
            Remedy::Other(instruction) => instruction.clone(),
        }
    }
}

impl ReadWording for Flags {
    fn option(&self, option: &InputOption, value: Option<&str>) -> String {
        let flag = format!("--{}", option.name);
        match (option.takes, value) {
            (Takes::Switch(_), Some("no")) => format!("{flag}=no"),
            (Takes::Switch(_), _) | (_, None) => flag,
            (_, Some(value)) => format!("{flag} {}", shell_word(value)),
        }
    }
}

impl FitWording for Flags {
    fn next_step(&self, diagnosis: &Diagnosis, target: Option<&str>) -> String {
        match diagnosis.kind {
            DiagnosisKind::OneColumn => {
                "add `--standardize`, unless all the columns share one unit".into()
            }
            DiagnosisKind::OutlyingRows => "add `--backend robust-rows`, \
                or `--backend robust` if only scattered cells are wrong"
                .into(),
            DiagnosisKind::Curved => "add `--backend isomap` to unroll it, \
                or `--backend kernel -k 5` if it closes on itself, as rings do"
                .into(),
            DiagnosisKind::Categorical => format!(
                "add `--categorical {}`, unless they are counts or ratings",
                column_list(&diagnosis.columns)
            ),
            DiagnosisKind::BlindToTarget => format!(
                "raise -k, or see how linear discriminants do with `pcalab evaluate FILE --target {}`",
                shell_word(target.unwrap_or("COL"))
            ),
            DiagnosisKind::NoStructure => "keep the columns as they are".into(),
        }
    }
}

/// `columns` as the value of a flag.
fn column_list(columns: &[String]) -> String {
    if columns.len() <= LISTED_COLUMNS { shell_word(&columns.join(",")) } else { "COL,...".into() }
}

/// `text` as one word of a shell command.
fn shell_word(text: &str) -> String {
    if !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "_-.,/:=".contains(c)) {
        text.into()
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}

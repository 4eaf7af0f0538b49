//! This machine's [`Rates`], measured once and kept in the user's cache folder.

mod probes;

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use pcalab::{Error, Rates, write_atomically};
use serde::{Deserialize, Serialize};

use crate::Machine;
use crate::results::files::read_text;

const FORMAT: &str = "pcalab-calibration";
const VERSION: u32 = 1;
/// A larger file is not a calibration.
const MOST_BYTES: u64 = 1 << 16;
/// No rate is taken to be further than this factor from the built-in one.
const REACH: f64 = 1000.0;

/// Rates, and what they were measured on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    format: String,
    version: u32,
    pcalab_version: String,
    cpu: String,
    /// The rates.
    pub rates: Rates,
}

impl Calibration {
    /// In a real fit a step finds its caches cold and its pages new, and takes this many times as
    /// long as when it is repeated alone.
    pub const COLD: f64 = 1.12;

    /// Times each kind of work, on one thread and on the current pool. It takes a few seconds.
    pub fn measure() -> pcalab::Result<Self> {
        Ok(Self::of(probes::rates()?))
    }

    fn of(rates: Rates) -> Self {
        let Machine { cpu, version, .. } = Machine::current();
        Self { format: FORMAT.into(), version: VERSION, pcalab_version: version.into(), cpu, rates }
    }

    /// Its file: in `PCALAB_CACHE` if that is set, and otherwise under the user's cache folder.
    pub fn path() -> Option<PathBuf> {
        let given = std::env::var_os("PCALAB_CACHE").filter(|folder| !folder.is_empty());
        let folder = given.map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("pcalab")));
        Some(folder?.join("calibration.json"))
    }

    /// Writes it, whole or not at all.
    pub fn save(&self, path: &Path) -> pcalab::Result<()> {
        let folder = path.parent().unwrap_or(path);
        std::fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
        write_atomically(path, |out| {
            serde_json::to_writer_pretty(&mut *out, self)?;
            writeln!(out)
        })
    }

    /// The stored rates, or else the built-in ones. A file that is stale or damaged comes with a notice.
    pub fn stored() -> (Rates, Option<String>) {
        Self::path().map_or((Rates::default(), None), |path| Self::stored_at(&path))
    }

    fn stored_at(path: &Path) -> (Rates, Option<String>) {
        let is_absent = |error: std::io::Error| {
            matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
        };
        if path.metadata().is_err_and(is_absent) {
            return (Rates::default(), None);
        }
        match Self::read(path) {
            Ok(rates) => (rates, None),
            Err(fault) => {
                let notice = format!(
                    "{} {fault}, so the built-in rates are used; run `pcalab calibrate` again",
                    path.display()
                );
                (Rates::default(), Some(notice))
            }
        }
    }

    /// The rates in a file, or what is wrong with it.
    fn read(path: &Path) -> Result<Rates, &'static str> {
        // Opening a pipe could wait for ever.
        if !path.is_file() {
            return Err("cannot be read");
        }
        let text = read_text(path, MOST_BYTES).map_err(|_| "cannot be read")?;
        let stored: Self = serde_json::from_str(&text).map_err(|_| "is damaged")?;
        let here = Self::of(stored.rates);
        if !stored.is_sound() {
            Err("is damaged")
        } else if stored.cpu != here.cpu {
            Err("is from another processor")
        } else if stored != here {
            Err("is from another version of pcalab")
        } else {
            Ok(stored.rates)
        }
    }

    fn is_sound(&self) -> bool {
        let mut rates = self.rates;
        let mut built_in = Rates::default();
        let is_near =
            |kind| (1.0 / REACH..=REACH).contains(&(*rates.of(kind) / *built_in.of(kind)));
        pcalab::Work::ALL.into_iter().all(is_near)
            && (0.0..=1.0).contains(&rates.arithmetic_scaling)
            && (0.0..=1.0).contains(&rates.memory_scaling)
    }
}

#[test]
fn only_a_sound_file_from_this_machine_is_used() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("deep/calibration.json");
    let builtin = Rates::default();
    assert_eq!(Calibration::stored_at(&path), (builtin, None));

    let fixture: Calibration =
        serde_json::from_str(include_str!("../../../tests/fixtures/calibration-v1.json")).unwrap();
    let here = Calibration::of(fixture.rates);
    here.save(&path).unwrap();
    assert_eq!(Calibration::stored_at(&path), (fixture.rates, None));

    let text = std::fs::read_to_string(&path).unwrap();
    let json = |calibration: &Calibration| serde_json::to_string(calibration).unwrap();
    let spoilt = [
        (json(&fixture), "another processor"),
        (json(&Calibration { pcalab_version: "0.0.1".into(), ..here.clone() }), "another version"),
        (json(&Calibration { version: 2, ..here }), "another version"),
        (json(&Calibration::of(Rates { memory: 0.0, ..builtin })), "damaged"),
        (json(&Calibration::of(Rates { memory_scaling: -1.0, ..builtin })), "damaged"),
        (text[..text.len() / 2].into(), "damaged"),
    ];
    for (content, fault) in spoilt {
        std::fs::write(&path, content).unwrap();
        let (rates, notice) = Calibration::stored_at(&path);
        assert!(rates == builtin && notice.is_some_and(|notice| notice.contains(fault)), "{fault}");
    }
}

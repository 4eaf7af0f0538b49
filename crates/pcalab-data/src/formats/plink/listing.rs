//! The `.fam` and `.bim` files, which list the people and the variants of a `.bed` file.

use std::borrow::Cow;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::error::Step;
use crate::message::{ReadMessage, ReadRemedy};
use crate::options::ReadOptions;
use crate::origin::Origin;
use crate::table::Label;

/// The fields of a line, in either file.
const FIELDS: usize = 6;
/// Those of a `.fam` file, by PLINK's names.
const PERSON_FIELDS: [&str; FIELDS] = ["FID", "IID", "PAT", "MAT", "SEX", "PHENOTYPE"];

/// The text of one of the two files.
pub struct Listing {
    name: String,
    text: String,
}

/// A line of a `.bim` file.
#[derive(Clone, Copy)]
pub struct Variant<'a> {
    pub chromosome: &'a str,
    id: &'a str,
    position: &'a str,
    pub alleles: [&'a str; 2],
}

impl<'a> Variant<'a> {
    /// Its id or, if it has none, its place in the genome.
    pub fn name(&self) -> Cow<'a, str> {
        match self.id {
            "." => format!("{}:{}", self.chromosome_code(), self.position).into(),
            id => id.into(),
        }
    }

    /// Its chromosome, without the `chr` that some files put first.
    pub fn chromosome_code(&self) -> &'a str {
        match self.chromosome.split_at_checked("chr".len()) {
            Some((start, code)) if start.eq_ignore_ascii_case("chr") => code,
            _ => self.chromosome,
        }
    }
}

/// The file with this `ending` that goes with the one at `bed`. It may be gzipped if that one is.
pub fn companion(bed: &Path, ending: &str) -> PathBuf {
    if bed.extension().is_none_or(|last| last != "gz") {
        return bed.with_extension(ending);
    }
    let plain = bed.with_extension("").with_extension(ending);
    let packed = plain.with_added_extension("gz");
    if packed.exists() { packed } else { plain }
}

impl Listing {
    /// Reads the file with this `ending` that lies beside the one at `bed`.
    pub fn beside(bed: &Path, ending: &str, options: &ReadOptions) -> Step<Self> {
        let path = companion(bed, ending);
        let name = path.display().to_string();
        let unreadable = |error| {
            let remedy = "keep the .bed, .bim and .fam files together, under one name";
            ReadMessage::new(format!("cannot read {name}: {error}"), [ReadRemedy::other(remedy)])
        };
        let content = Origin::open(&path).map_err(unreadable)?.content()?;
        let mut text = String::new();
        let mut within_room = content.bytes.take((options.room() as u64).saturating_add(1));
        within_room.read_to_string(&mut text).map_err(unreadable)?;
        options.check_room(text.len(), &name)?;
        if text.trim_start_matches('\u{feff}').trim_ascii().is_empty() {
            return Err(format!("{name} is empty").into());
        }
        Ok(Self { name, text })
    }

    /// The fields of each line that is not blank.
    fn lines(&self) -> impl Iterator<Item = Step<[&str; FIELDS]>> {
        let lines = self.text.trim_start_matches('\u{feff}').lines().zip(1..);
        lines.filter(|(line, _)| !line.trim_ascii().is_empty()).map(|(line, number)| {
            let mut words = line.split_ascii_whitespace();
            let fields = [(); FIELDS].map(|()| words.next().unwrap_or_default());
            if !fields[FIELDS - 1].is_empty() {
                return Ok(fields);
            }
            let count = line.split_ascii_whitespace().count();
            Err(ReadMessage::new(
                format!("line {number} of {} has {count} fields, and not {FIELDS}", self.name),
                [ReadRemedy::other("make the files again with PLINK")],
            ))
        })
    }

    /// The columns of a `.fam` file.
    pub fn people(&self) -> Step<[Label; FIELDS]> {
        let mut labels = PERSON_FIELDS.map(|name| Label { name: name.into(), cells: Vec::new() });
        for fields in self.lines() {
            for (label, field) in labels.iter_mut().zip(fields?) {
                label.cells.push(field.into());
            }
        }
        Ok(labels)
    }

    /// The lines of a `.bim` file.
    pub fn variants(&self) -> impl Iterator<Item = Step<Variant<'_>>> {
        self.lines().map(|fields| {
            let [chromosome, id, _, position, first, second] = fields?;
            Ok(Variant { chromosome, id, position, alleles: [first, second] })
        })
    }
}

//! Finding a model's variants in another file.

use std::collections::HashMap;

use pcalab::{Alleles, text};

use super::columns::{Columns, place_in_file};
use super::listing::Listing;
use crate::calls::Pick;
use crate::error::Step;
use crate::message::{ReadMessage, ReadRemedy, listed};

/// What PLINK writes for an allele that nobody in the file has.
const UNSEEN: [&str; 2] = ["0", "."];
/// The lines under one id that are searched. Real sites have a handful.
const MOST_LINES: usize = 256;
/// The ids that a message shows.
const SHOWN_NAMES: usize = 2;

/// How a variant's alleles in a file stand to those in a model.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Agreement {
    is_swapped: bool,
    is_on_other_strand: bool,
}

impl Agreement {
    /// In order of preference.
    const ALL: [Self; 4] = [
        Self { is_swapped: false, is_on_other_strand: false },
        Self { is_swapped: true, is_on_other_strand: false },
        Self { is_swapped: false, is_on_other_strand: true },
        Self { is_swapped: true, is_on_other_strand: true },
    ];

    fn holds(self, wanted: [&str; 2], found: [&str; 2]) -> bool {
        let found = if self.is_swapped { [found[1], found[0]] } else { found };
        let found = if self.is_on_other_strand { found.map(complement) } else { found };
        let is_same = |side: usize| wanted[side].eq_ignore_ascii_case(found[side]);
        let is_unseen =
            |side: usize| UNSEEN.contains(&wanted[side]) || UNSEEN.contains(&found[side]);
        // One allele alone cannot tell the other strand from another allele.
        let may_be_same =
            |side: usize| is_same(side) || (is_unseen(side) && !self.is_on_other_strand);
        let is_known = |side: usize| is_same(side) && !is_unseen(side);
        may_be_same(0) && may_be_same(1) && (is_known(0) || is_known(1))
    }
}

/// The base that faces this one on the other strand. Any longer allele has none.
fn complement(allele: &str) -> &'static str {
    match allele {
        "A" | "a" => "T",
        "T" | "t" => "A",
        "C" | "c" => "G",
        "G" | "g" => "C",
        _ => "",
    }
}

/// Whether a pair reads the same on both strands, but for a swap.
fn is_palindrome([first, second]: [&str; 2]) -> bool {
    complement(first).eq_ignore_ascii_case(second)
}

/// What became of a model's variants.
#[derive(Default)]
struct Tally {
    absent: usize,
    other_alleles: usize,
    swapped: usize,
    other_strand: usize,
    of_unknown_strand: usize,
}

/// The variants of a `.bim` file that have these `names` and `alleles`. Any others are absent.
pub fn matching(listing: &Listing, names: &[String], alleles: &Alleles) -> Step<Columns> {
    let variants = listing.variants().collect::<Step<Vec<_>>>()?;
    // A site with several alternative alleles has a line for each, often under one id. Those form a chain.
    let mut first_of = HashMap::with_capacity(variants.len());
    let mut next_of = vec![None; variants.len()];
    for (place, variant) in variants.iter().enumerate().rev() {
        next_of[place] = first_of.insert(variant.name(), place);
    }
    let lines_of =
        |name: &str| std::iter::successors(first_of.get(name).copied(), |&place| next_of[place]);

    let mut tally = Tally::default();
    let mut is_taken = vec![false; variants.len()];
    let mut found = Vec::with_capacity(names.len());
    for (name, wanted) in names.iter().zip(alleles.pairs()) {
        let agreeing = |agreement: Agreement| {
            let agrees = |&place: &usize| {
                !is_taken[place] && agreement.holds(wanted, variants[place].alleles)
            };
            Some((lines_of(name).take(MOST_LINES).find(agrees)?, agreement))
        };
        let best = Agreement::ALL.into_iter().find_map(agreeing);
        match best {
            Some((place, _)) => is_taken[place] = true,
            None if first_of.contains_key(name.as_str()) => tally.other_alleles += 1,
            None => tally.absent += 1,
        }
        found.push(best);
    }

    tally.other_strand = found.iter().flatten().filter(|(_, how)| how.is_on_other_strand).count();
    let mut picks = Vec::with_capacity(names.len());
    for (best, wanted) in found.into_iter().zip(alleles.pairs()) {
        picks.push(match best {
            None => Pick::Absent,
            Some(_) if tally.other_strand > 0 && is_palindrome(wanted) => {
                tally.of_unknown_strand += 1;
                Pick::Absent
            }
            Some((place, how)) if how.is_swapped => {
                tally.swapped += 1;
                Pick::Second(place_in_file(place)?)
            }
            Some((place, _)) => Pick::First(place_in_file(place)?),
        });
    }
    if picks.iter().all(|&pick| pick == Pick::Absent) {
        let own: Vec<_> = variants.iter().take(SHOWN_NAMES).map(|variant| variant.name()).collect();
        let text = format!(
            "it has none of the model's variants: the model has ids such as {}, and the file {}",
            listed(&names[..names.len().min(SHOWN_NAMES)]),
            listed(&own)
        );
        return Err(ReadMessage::new(
            text,
            [ReadRemedy::other("give both the same kind of id and of allele")],
        ));
    }
    Ok(Columns {
        names: names.into(),
        alleles: alleles.clone(),
        picks,
        in_file: variants.len(),
        notes: tally.notes(names.len()),
    })
}

impl Tally {
    /// For a model of so many `variants`.
    fn notes(&self, variants: usize) -> Vec<ReadMessage> {
        let parts = |counts: &[(usize, &str)]| -> Vec<String> {
            let present = counts.iter().filter(|(count, _)| *count > 0);
            present.map(|(count, words)| format!("{count} {words}")).collect()
        };
        let lost = parts(&[
            (self.absent, "that the file lacks"),
            (self.other_alleles, "whose alleles differ"),
            (self.of_unknown_strand, "of A/T or C/G whose strand cannot be told"),
        ]);
        let mended = parts(&[
            (self.swapped, "with their alleles swapped"),
            (self.other_strand, "on the other strand"),
        ]);
        let mut notes = Vec::new();
        if !lost.is_empty() {
            let used = variants - self.absent - self.other_alleles - self.of_unknown_strand;
            let lost = text::list(&lost);
            notes.push(
                format!("used {used} of the model's {variants} variants, without {lost}").into(),
            );
        }
        if !mended.is_empty() {
            notes.push(
                format!("matched variants to the model's alleles: {}", text::list(&mended)).into(),
            );
        }
        notes
    }
}

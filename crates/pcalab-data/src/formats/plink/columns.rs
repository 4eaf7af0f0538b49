//! Which of a file's variants are analysed.

use pcalab::{Alleles, text};

use super::listing::{Listing, Variant};
use crate::calls::Pick;
use crate::error::Step;
use crate::message::ReadMessage;
use crate::options::ReadOptions;
use crate::selection::Selection;

/// PLINK's numbers for a human's X, Y and mitochondrial chromosomes. 25 is the part of X that both sexes have twice.
const HUMAN_CODES: [&str; 3] = ["23", "24", "26"];
const LAST_HUMAN_CODE: u32 = 26;

/// The variants that become the columns of a table.
#[derive(Default)]
pub struct Columns {
    pub names: Vec<String>,
    pub alleles: Alleles,
    pub picks: Vec<Pick>,
    /// How many variants the file has in all.
    pub in_file: usize,
    pub notes: Vec<ReadMessage>,
}

impl Columns {
    /// Those of a `.bim` file that everyone has two copies of, and that the `options` choose.
    pub fn of(listing: &Listing, options: &ReadOptions) -> Step<Self> {
        let mut all = Self::default();
        // Where each run of one chromosome ends. A sorted file has few.
        let mut runs: Vec<(&str, usize)> = Vec::new();
        for variant in listing.variants() {
            let variant = variant?;
            all.add(variant)?;
            let code = variant.chromosome_code();
            match runs.last_mut() {
                Some((last, end)) if *last == code => *end += 1,
                _ => runs.push((code, all.in_file)),
            }
        }

        let has_human_codes = runs.iter().all(|(code, _)| allows_human_codes(code));
        let mut is_used = Vec::with_capacity(all.in_file);
        for &(code, end) in &runs {
            let is_haploid = is_haploid(code) || (has_human_codes && HUMAN_CODES.contains(&code));
            is_used.resize(end, !is_haploid);
        }
        let left_out = is_used.iter().filter(|&&is_used| !is_used).count();
        if left_out == all.in_file {
            return Err(
                "all of its variants are on X, Y or the mitochondria, which are left out".into()
            );
        }
        if left_out > 0 && options.columns.is_empty() {
            let left_out = text::count(left_out, "variant");
            all.notes.push(format!("left out {left_out} on X, Y or the mitochondria").into());
        }
        if !has_human_codes && runs.iter().any(|(code, _)| HUMAN_CODES.contains(code)) {
            let note = "its chromosomes are not numbered as a human's, so 23 and those after it count as autosomes";
            all.notes.push(note.into());
        }
        if !(options.columns.is_empty() && options.exclude.is_empty() && options.expected.is_none())
        {
            let usual = (0..all.in_file).filter(|&variant| is_used[variant]).collect();
            let options = ReadOptions { label: None, labels: Vec::new(), ..options.clone() };
            return Ok(all.picked(&Selection::of(&options, &all.names, true, usual)?.used));
        }
        all.retain(&is_used);
        Ok(all)
    }

    fn add(&mut self, variant: Variant<'_>) -> Step<()> {
        self.picks.push(Pick::First(place_in_file(self.in_file)?));
        self.names.push(variant.name().into_owned());
        self.alleles.push(variant.alleles);
        self.in_file += 1;
        Ok(())
    }

    /// Keeps the variants that are `used`, with no copy of their names.
    fn retain(&mut self, used: &[bool]) {
        fn among<T>(items: &mut Vec<T>, used: &[bool]) {
            let mut used = used.iter();
            items.retain(|_| used.next() == Some(&true));
            items.shrink_to_fit();
        }
        among(&mut self.names, used);
        among(&mut self.picks, used);
        self.alleles = self
            .alleles
            .pairs()
            .zip(used)
            .filter(|(_, used)| **used)
            .map(|(pair, _)| pair)
            .collect();
    }

    /// The variants at these `places`, in that order.
    fn picked(&self, places: &[usize]) -> Self {
        let pairs: Vec<[&str; 2]> = self.alleles.pairs().collect();
        Self {
            names: places.iter().map(|&place| self.names[place].clone()).collect(),
            alleles: places.iter().map(|&place| pairs[place]).collect(),
            picks: places.iter().map(|&place| self.picks[place]).collect(),
            in_file: self.in_file,
            notes: self.notes.clone(),
        }
    }
}

/// PLINK itself takes no more variants than this can number.
pub fn place_in_file(variant: usize) -> Step<u32> {
    variant.try_into().map_err(|_| format!("it has over {} variants", u32::MAX).into())
}

/// Whether a chromosome's `code` names one of which some people have a single copy.
fn is_haploid(code: &str) -> bool {
    ["X", "Y", "M", "MT"].iter().any(|name| code.eq_ignore_ascii_case(name))
}

/// Whether a file that has this `code` may number X as 23. In other species that is an autosome.
fn allows_human_codes(code: &str) -> bool {
    !code.eq_ignore_ascii_case("X")
        && !code.parse().is_ok_and(|number: u32| number > LAST_HUMAN_CODE)
}

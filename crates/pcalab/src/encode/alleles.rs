//! Which allele each column of genotypes counts.

use serde::{Deserialize, Serialize};

/// Two alleles for each variant: the one whose copies are counted, and the other.
///
/// They are held as one text with spaces between them, since there may be millions.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Alleles(String);

impl Alleles {
    /// Adds a variant's pair. An allele must not be empty, or hold white space.
    pub fn push(&mut self, pair: [&str; 2]) {
        for allele in pair {
            if !self.0.is_empty() {
                self.0.push(' ');
            }
            self.0.push_str(allele);
        }
    }

    /// The pair of each variant, in order.
    pub fn pairs(&self) -> impl Iterator<Item = [&str; 2]> {
        let mut alleles = self.0.split_ascii_whitespace();
        std::iter::from_fn(move || Some([alleles.next()?, alleles.next()?]))
    }
}

impl<'a> FromIterator<[&'a str; 2]> for Alleles {
    fn from_iter<I: IntoIterator<Item = [&'a str; 2]>>(pairs: I) -> Self {
        let mut alleles = Self::default();
        pairs.into_iter().for_each(|pair| alleles.push(pair));
        alleles
    }
}

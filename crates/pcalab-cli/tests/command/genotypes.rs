//! genotypes.

//! Damaged genotypes.

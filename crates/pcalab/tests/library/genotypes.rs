//! Genotypes.

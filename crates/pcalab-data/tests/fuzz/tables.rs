//! Damaged tables.

//! Damaged cells.

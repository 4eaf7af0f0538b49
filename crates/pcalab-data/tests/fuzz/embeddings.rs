//! Damaged embeddings.

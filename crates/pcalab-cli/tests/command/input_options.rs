//! input_options.

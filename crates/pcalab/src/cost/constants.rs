//! The constants of the cost model that were fitted to timings. `just refit-costs` fits them again.

/// Declares each constant once: as a field, with its built-in value, and in the list by name.
macro_rules! step_constants {
    ($($(#[$doc:meta])* $name:ident: $value:literal,)*) => {
        /// The factors in the times of the [`Steps`](crate::Steps) that do not follow from the algorithms.
        ///
        /// Each is an amount of one kind of [`Work`](crate::Work), so it describes the code and not the
        /// machine. A "reading" is the traffic of bringing all the data from memory once.
        #[derive(Clone, Copy, Debug, PartialEq)]
        #[non_exhaustive]
        pub struct StepConstants {
            $($(#[$doc])* pub $name: f64,)*
        }

        impl StepConstants {
            /// The values that every [`Job`](crate::Job) uses.
            pub const BUILT_IN: Self = Self { $($name: $value,)* };

            /// Every constant, with its name.
            pub fn named(&mut self) -> Vec<(&'static str, &mut f64)> {
                vec![$((stringify!($name), &mut self.$name),)*]
            }
        }
    };
}

step_constants! {
    // Any pass over the data.
    /// Scalar steps to start a dense pass.
    pass_setup: 500.0,
    /// Scalar steps for each row of a dense pass.
    pass_per_row: 0.7,
    /// Readings in a plain dense pass.
    pass_readings: 1.2,

    // Passes over sparse data.
    /// Scalar steps to start one.
    sparse_setup: 1e3,
    /// Scalar steps for each row and column, and each cache line of vectors.
    sparse_per_line: 12.0,
    /// Gathering work for each entry and cache line of vectors in A·Q.
    sparse_times_per_entry: 0.4,
    /// The same in AᵀA·Q, which also scatters.
    sparse_gram_times_per_entry: 0.95,
    /// Gathering work for each entry while the means are found.
    sparse_moments_per_entry: 1.05,
    /// Scalar steps to sort an entry into a band of rows, and to fetch its row from there, for AᵀA.
    sparse_gram_per_entry: 15.5,
    /// Scalar steps for each pair of entries in one row, counted in both orders.
    sparse_gram_per_pair: 0.35,

    // What every fit does for each column.
    /// Scalar steps in any fit.
    bookkeeping_setup: 6e3,
    /// Scalar steps for each column.
    bookkeeping_per_column: 30.0,
    /// Scalar steps for each entry that is sampled to find its column's rough centre.
    bookkeeping_per_sampled_entry: 1.5,
    /// Pairs of a column's sampled entries that add one more scalar step.
    bookkeeping_sampled_pairs_a_step: 25.0,
    /// Scalar steps for each entry of the axes.
    bookkeeping_per_loading: 2.0,

    // The pass that finds the means.
    /// Readings of dense data.
    moments_readings: 1.5,
    /// Arithmetic on each dense entry.
    moments_operations: 3.0,

    // A times some vectors.
    /// Scalar steps for each entry of the product.
    times_per_output: 0.6,
    /// Scalar steps for each entry of the vectors.
    times_per_input: 0.5,

    // AᵀA times some vectors, for dense data.
    /// Readings when rows are short, so that both products use one packed tile.
    gram_times_readings_short: 0.9,
    /// Readings when rows are long, and each product reads them in place.
    gram_times_readings_in_place: 1.45,
    /// Readings when rows are long, and each product packs them.
    gram_times_readings_packed: 2.2,
    /// Arithmetic for each entry and vector.
    gram_times_operations: 3.6,
    /// Scalar steps for each entry of the product.
    gram_times_per_output: 2.1,

    // Forming AᵀA.
    /// Scalar steps for each entry of a result that fits in the cache.
    gram_per_output: 1.7,
    /// Readings when each thread sums a matrix of its own.
    gram_readings: 0.6,
    /// Readings when the threads share one matrix.
    gram_readings_shared: 2.0,
    /// Arithmetic for each entry and column.
    gram_operations: 1.1,
    /// Readings of a stream, each of whose blocks is copied.
    gram_stream_readings: 4.0,
    /// Arithmetic for each entry and column of a stream.
    gram_stream_operations: 1.3,

    // Forming AᵀA with integer instructions.
    /// Scalar steps for each entry of the result.
    integer_gram_per_output: 2.5,
    /// Readings when the sums are exact.
    exact_gram_readings: 0.8,
    /// Arithmetic to turn an entry into a byte.
    exact_gram_per_entry: 20.0,
    /// Arithmetic for each byte and column.
    exact_gram_operations: 0.14,
    /// Readings when the entries are rounded.
    rounded_gram_readings: 1.5,
    /// Arithmetic to round an entry, and to multiply it by the probes.
    rounded_gram_per_entry: 60.0,
    /// Arithmetic for each rounded entry and column.
    rounded_gram_operations: 0.28,

    // The R factor of A.
    /// Readings of the data.
    r_factor_readings: 5.0,
    /// Arithmetic for each entry and column.
    r_factor_operations: 2.35,
    /// Arithmetic to merge the factors of two threads, over the cube of their order.
    r_factor_merge: 3.0,
    /// Scalar steps for each entry of the result.
    r_factor_per_output: 2.2,

    // A product of two matrices in memory.
    /// Scalar steps to start it.
    product_setup: 200.0,
    /// Arithmetic for each multiplication.
    product_operations: 2.4,
    /// Bytes of traffic for each entry of a left factor that fits in the cache.
    product_bytes_cached: 2.0,
    /// Bytes of traffic for each entry of a larger left factor.
    product_bytes_uncached: 8.0,

    // All the eigenpairs of a matrix of order m. Its m³ defines the unit of factorisation work.
    /// Scalar steps to start it.
    eigen_setup: 2e3,
    /// Factorisation work over m².
    eigen_quadratic: 3500.0,

    // The leading k eigenpairs of a matrix of order m, by bisection and inverse iteration.
    /// Scalar steps to start it.
    leading_eigen_setup: 2.5e3,
    /// Factorisation work over m³.
    leading_eigen_cubic: 0.9,
    /// Factorisation work over m², between the products, which stays on one thread.
    leading_eigen_quadratic: 220.0,
    /// Factorisation work over m·k, to find each pair of the tridiagonal matrix.
    leading_eigen_per_pair: 1500.0,
    /// Factorisation work over m·k², to keep the vectors orthogonal.
    leading_eigen_orthogonalizing: 4.5,

    // The SVD of a matrix of order m.
    /// Scalar steps to start it.
    svd_setup: 5e3,
    /// Factorisation work over m³.
    svd_cubic: 2.4,
    /// Factorisation work over m².
    svd_quadratic: 5300.0,

    // Gram-Schmidt. Factorisation work is counted for each row of the vectors.
    /// Scalar steps for each new vector.
    sweep_setup: 90.0,
    /// Factorisation work for each earlier vector, and each group of new ones.
    sweep_per_earlier_and_group: 11.0,
    /// Factorisation work for each earlier vector, and each new one.
    sweep_per_earlier_and_new: 1.3,
    /// Factorisation work for each new vector.
    sweep_per_new: 30.0,
    /// Factorisation work for each pair of new vectors in one group.
    sweep_per_pair_in_group: 1.5,
    /// The rounds that it takes on average to orthonormalise more than one group of vectors.
    orthonormalize_rounds: 1.3,
}

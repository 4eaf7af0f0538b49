//! Medians, robust sizes, and the approximation of Wilson and Hilferty.

/// The standard deviation of a normal variable over the median of its magnitude.
pub const NORMAL_SPREAD: f64 = 1.4826;

/// The value with `below` others under it. `values` is reordered.
///
/// # Panics
/// If there are no more than `below` values.
pub fn ranked(values: &mut [f64], below: usize) -> f64 {
    *values.select_nth_unstable_by(below, f64::total_cmp).1
}

/// The middle value, or the upper of the middle two, or 0 if there are none. `values` is reordered.
pub fn median(values: &mut [f64]) -> f64 {
    if values.is_empty() { 0.0 } else { ranked(values, values.len() / 2) }
}

/// The middle value, or the mean of the middle two. `values` is reordered.
///
/// # Panics
/// If there are none.
pub fn middle(values: &mut [f64]) -> f64 {
    let count = values.len();
    let (below, &mut upper, _) = values.select_nth_unstable_by(count / 2, f64::total_cmp);
    if count % 2 == 1 {
        return upper;
    }
    below.iter().copied().fold(f64::NEG_INFINITY, f64::max).midpoint(upper)
}

/// The places of the `count` largest `sizes` that are above zero, largest first. Ties go to the earlier.
pub fn largest(sizes: &[f64], count: usize) -> Vec<usize> {
    let is_before = |a: &usize, b: &usize| sizes[*b].total_cmp(&sizes[*a]).then(a.cmp(b));
    let mut places = Vec::new();
    // Only a size over this can still be among them.
    let mut floor = 0.0;
    for (place, &size) in sizes.iter().enumerate() {
        if size > floor {
            places.push(place);
            if places.len() > count.saturating_mul(2) {
                floor = sizes[*places.select_nth_unstable_by(count, is_before).1];
                places.truncate(count);
            }
        }
    }
    places.sort_unstable_by(is_before);
    places.truncate(count);
    places
}

/// The median of some magnitudes, as a number that is safe to divide by. If the median is zero, it is
/// the median of those that are not, and if they all are, it is 1.
pub fn typical_size(mut sizes: Vec<f64>) -> f64 {
    if median(&mut sizes) == 0.0 {
        sizes.retain(|&size| size > 0.0);
    }
    if sizes.is_empty() { 1.0 } else { median(&mut sizes) }
}

/// The standard normal value that is about as far into its tail as `x` is into that of a χ² with so
/// many degrees of `freedom`. It rests on the cube root of a χ² being nearly normal (Wilson and
/// Hilferty).
pub fn chi_squared_to_normal(x: f64, freedom: f64) -> f64 {
    let variance = cube_root_variance(freedom);
    ((x / freedom).cbrt() - 1.0 + variance) / variance.sqrt()
}

/// The inverse of [`chi_squared_to_normal`], or 0 where that would be negative.
pub fn normal_to_chi_squared(z: f64, freedom: f64) -> f64 {
    let variance = cube_root_variance(freedom);
    let cube_root = 1.0 - variance + z * variance.sqrt();
    freedom * cube_root.max(0.0).powi(3)
}

/// The approximate variance of ∛(χ² / `freedom`). Its mean is 1 less this.
fn cube_root_variance(freedom: f64) -> f64 {
    2.0 / (9.0 * freedom)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn medians_are_upper_and_typical_sizes_are_never_zero() {
        assert_eq!(ranked(&mut [3.0, -1.0, 2.0], 0), -1.0);
        assert_eq!(median(&mut [4.0, 1.0, 3.0, 2.0]), 3.0);
        assert_eq!(median(&mut []), 0.0);
        assert_eq!([middle(&mut [4.0, 1.0, 3.0, 2.0]), middle(&mut [9.0, 1.0, 3.0])], [2.5, 3.0]);
        assert_eq!(largest(&[1.0, 5.0, 0.0, 1.0, 3.0], 3), [1, 4, 0]);
        assert_eq!(typical_size(vec![0.0, 2.0, 5.0]), 2.0);
        assert_eq!(typical_size(vec![0.0, 0.0, 0.0, 2.0, 5.0]), 5.0);
        assert_eq!(typical_size(vec![0.0; 3]), 1.0);
    }

    #[test]
    fn chi_squared_values_match_their_quantiles_and_come_back() {
        // The 97.5% quantiles of a normal variable and of a χ² with 30 degrees of freedom.
        let normal = 1.959964;
        let chi_squared = 46.979242;
        assert!((normal_to_chi_squared(normal, 30.0) / chi_squared - 1.0).abs() < 1e-3);
        let back = normal_to_chi_squared(chi_squared_to_normal(chi_squared, 30.0), 30.0);
        assert!((back / chi_squared - 1.0).abs() <= 16.0 * f64::EPSILON);
        assert_eq!(normal_to_chi_squared(-5.0, 1.0), 0.0);
    }
}

//! Estimating a whole spectrum from a few Lanczos steps.

use crate::Decay;
use crate::cost::RankedVariance;
use crate::solvers::Node;
use crate::solvers::krylov::Sizes;

/// A node whose residual is under this share of its value has nearly converged to an eigenvalue.
const CONVERGED_RESIDUAL: f64 = 0.1;
/// Weights are noisy, so a converged node that seems to stand for fewer eigenvalues than this is
/// taken to stand for one.
const NOISY_MULTIPLICITY: f64 = 4.0;
/// A node that stands for more eigenvalues than this is a cluster.
const CLUSTER_MULTIPLICITY: f64 = 2.0;
/// A cluster whose top is under this share of the value before it comes after a gap.
const GAP_RATIO: f64 = 0.7;

/// The decay around the last pair wanted, from the `nodes` of a quadrature, largest first.
///
/// A node's weight times the order is about the number of eigenvalues that it stands for. Each node
/// is placed at the middle rank of those, and the places are joined by power laws.
pub fn estimate(nodes: &[Node], sizes: Sizes) -> Decay {
    let mut points: Vec<RankedVariance> = Vec::new();
    let mut ranks_before = 0.0;
    for &Node { value, residual, weight } in nodes {
        let mut multiplicity = (weight * sizes.order as f64).max(1.0);
        if residual < CONVERGED_RESIDUAL * value && multiplicity < NOISY_MULTIPLICITY {
            multiplicity = 1.0;
        }
        // A line straight to the middle of a cluster would smooth over a gap in front of it. So the
        // cluster's first rank gets a point too, at the highest value that its residual suggests.
        let top = value + residual;
        let follows_gap = points.last().is_none_or(|before| top < GAP_RATIO * before.variance);
        if multiplicity > CLUSTER_MULTIPLICITY && follows_gap {
            points.push(RankedVariance { rank: ranks_before + 1.0, variance: top });
        }
        let middle = ranks_before + (multiplicity + 1.0) / 2.0;
        points.push(RankedVariance { rank: middle, variance: value });
        ranks_before += multiplicity;
    }
    Decay::through(sizes.count, sizes.order, &points)
}

//! A search for the leading eigenpairs of a symmetric operator, by block [`Lanczos`] steps.
//!
//! [`Sizes`] bound its memory and a [`Goal`] says when it has converged. Finding out whether it has
//! takes an eigendecomposition, which is called a look. An [`Observer`] decides when a look is worth
//! taking, and may end the search early.

use pcalab_linalg::factor::Eigen;

use super::SymmetricOperator;
use super::lanczos::{Lanczos, Node};
use crate::{Note, NoteKind, Result, Tolerance};

/// The products before the first look. Fewer cannot tell a leading eigenvalue from a cluster just
/// under it.
pub const FIRST_LOOK: usize = 3;

/// Ritz values within so many times the residual wanted may be copies of one eigenvalue.
pub const CLUSTER_WIDTH: f64 = 100.0;

/// The fewest blocks that are kept at a restart beyond the pairs wanted.
const SPARE_BLOCKS: usize = 2;

/// The fewest products between two restarts.
const BLOCKS_A_CYCLE: usize = 10;

/// Those of a search that is [lean](Sizes::lean), which on the usual spectrum does not restart.
const BLOCKS_A_LEAN_CYCLE: usize = 50;

/// The sizes of a search.
#[derive(Clone, Copy, Debug)]
pub struct Sizes {
    /// The order of the operator.
    pub order: usize,
    /// The pairs wanted.
    pub count: usize,
    /// The vectors in each product.
    pub block: usize,
    /// The vectors that are kept at a restart.
    pub keep: usize,
    /// The vectors at which the basis is full.
    pub capacity: usize,
    /// Whether it returns only the pairs wanted. Otherwise it returns every Ritz value, and the
    /// vectors that a restart keeps.
    pub is_lean: bool,
}

impl Sizes {
    /// The sizes for `count` pairs of an operator of this `order`, with `block` vectors a product.
    pub fn new(order: usize, count: usize, block: usize) -> Self {
        Self::of(order, count, block, false)
    }

    /// The sizes for an operator whose products cost little more than the rest of a step, so that
    /// restarts and looks are worth saving.
    pub fn lean(self) -> Self {
        Self::of(self.order, self.count, self.block, true)
    }

    /// The sizes with a block twice as wide.
    pub fn widened(self) -> Self {
        Self::of(self.order, self.count, 2 * self.block, self.is_lean)
    }

    fn of(order: usize, count: usize, block: usize, is_lean: bool) -> Self {
        let block = block.min(order);
        let keep = count + (count / 2).max(SPARE_BLOCKS * block);
        let cycle = match is_lean {
            true => (2 * count).max(BLOCKS_A_LEAN_CYCLE * block),
            false => count.max(BLOCKS_A_CYCLE * block),
        };
        // A basis that would nearly fill the space may as well fill it, which is exact.
        let capacity = if keep + cycle + block < order { keep + cycle } else { order };
        Self { order, count, block, keep: keep.min(order), capacity, is_lean }
    }
}

/// When a search has converged, and how long it may try.
///
/// The residual of a pair with the Ritz value θ must be at most
/// `relative`·θ + `of_largest`·θ₁ + `absolute`.
#[derive(Clone, Copy, Debug)]
pub struct Goal {
    /// The residual allowed, as a share of the pair's own value.
    pub relative: f64,
    /// The further residual allowed, as a share of the largest value.
    pub of_largest: f64,
    /// The further residual allowed, in the operator's own units.
    pub absolute: f64,
    /// With this, `relative` is tightened for a pair that it would leave visibly off.
    pub tolerance: Option<Tolerance>,
    /// The search gives up after so many products, once it has as many vectors as are wanted.
    pub most_products: usize,
}

impl Goal {
    /// A goal with no absolute term and no limit on the products.
    pub fn new(relative: f64, of_largest: f64) -> Self {
        Self { relative, of_largest, absolute: 0.0, tolerance: None, most_products: usize::MAX }
    }

    /// The residual allowed for a pair with this `value`, before any tightening.
    pub fn residual(&self, value: f64, largest: f64) -> f64 {
        self.relative * value.max(0.0) + self.of_largest * largest.max(0.0) + self.absolute
    }

    /// The residual wanted of pair `index` among the Ritz `values`.
    fn target(&self, values: &[f64], index: usize) -> f64 {
        let usual = self.residual(values[index], values[0]);
        let Some(tolerance) = self.tolerance else { return usual };
        // Only half is allowed, since the gaps between Ritz values can be wider than the true ones.
        usual.min(0.5 * tolerance.invisible(values, index) + self.residual(0.0, values[0]))
    }
}

/// What an [`Observer`] tells the search to do after a product.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Instruction {
    /// Take the next product. The search still looks if its basis is full or its products are spent.
    Continue,
    /// Look at the Ritz pairs. This is ignored before the [`FIRST_LOOK`], and while the basis has
    /// fewer vectors than a restart keeps.
    Look,
    /// End the search at once.
    Stop,
}

/// How far a search has come since it last started from a random block.
pub struct Progress<'a> {
    /// The products taken.
    pub products: usize,
    /// The products taken since the last look.
    pub products_since_look: usize,
    /// The vectors in the basis.
    pub size: usize,
    block: usize,
    lanczos: &'a Lanczos,
}

impl Progress<'_> {
    /// The quadrature over the spectrum, which takes a full eigendecomposition of order `size`.
    /// There is none after a restart, or once the basis spans the whole space.
    pub fn quadrature(&self) -> Result<Option<Vec<Node>>> {
        let has_restarted = self.size != self.products * self.block;
        if has_restarted || self.lanczos.pending() == 0 {
            return Ok(None);
        }
        Ok(Some(self.lanczos.quadrature()?))
    }
}

/// Follows a search, tells it when to look at its Ritz pairs, and may stop it.
pub trait Observer {
    /// Says what to do next.
    fn after_product(&mut self, progress: &Progress<'_>) -> Result<Instruction>;

    /// Learns the largest ratio of a residual to its target after so many `products`. The ratio is
    /// 1 once all the targets are met.
    fn after_look(&mut self, _products: usize, _worst_ratio: f64) {}

    /// Learns that the search is starting again with [widened](Sizes::widened) sizes, and that this
    /// `goal` is what remains.
    fn after_widening(&mut self, _goal: &Goal) {}
}

/// Why a search ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// Every pair wanted meets the goal.
    Converged,
    /// It took the most products that the goal allows.
    OutOfProducts,
    /// Its observer stopped it.
    Stopped,
}

/// What a search found.
pub struct Outcome {
    /// The pairs wanted, then perhaps some less accurate ones. Their residuals leave out the rounding in
    /// the operator's products. A search that was [stopped](Ending::Stopped) does not form its vectors.
    pub eigen: Eigen,
    /// Why it ended.
    pub ending: Ending,
    /// The products that it took.
    pub products: usize,
}

impl Outcome {
    /// A note for the user, unless the search converged.
    pub fn shortfall(&self) -> Option<Note> {
        if self.ending == Ending::Converged {
            return None;
        }
        let text = format!("it had not converged after {} iterations", self.products);
        Some(Note::new(NoteKind::OutOfSteps, text))
    }
}

/// Finds the leading pairs of `operator`. If the answer may lack a copy of a repeated eigenvalue,
/// it starts again with a wider block.
pub fn search(
    operator: &dyn SymmetricOperator,
    mut sizes: Sizes,
    mut goal: Goal,
    observer: &mut dyn Observer,
    seed: u64,
) -> Result<Outcome> {
    let mut products = 0;
    loop {
        let outcome = search_with_one_block(operator, sizes, &goal, observer, seed)?;
        products += outcome.products;
        if outcome.ending != Ending::Converged
            || !may_hide_a_copy(&outcome.eigen.values, sizes, &goal)
        {
            return Ok(Outcome { products, ..outcome });
        }
        sizes = sizes.widened();
        goal.most_products = goal.most_products.saturating_sub(outcome.products);
        observer.after_widening(&goal);
    }
}

/// The quadrature over the spectrum of `operator`, from so many `products`.
pub fn quadrature(
    operator: &dyn SymmetricOperator,
    sizes: Sizes,
    products: usize,
    seed: u64,
) -> Result<Vec<Node>> {
    let size = (products * sizes.block).min(sizes.order);
    let mut lanczos = Lanczos::new(sizes.order, sizes.block, size, seed);
    while lanczos.size() < size {
        lanczos.step(operator)?;
    }
    lanczos.quadrature()
}

fn search_with_one_block(
    operator: &dyn SymmetricOperator,
    sizes: Sizes,
    goal: &Goal,
    observer: &mut dyn Observer,
    seed: u64,
) -> Result<Outcome> {
    let Sizes { order, count, block, keep, capacity, is_lean } = sizes;
    let mut lanczos = Lanczos::new(order, block, capacity, seed);
    let mut products = 0;
    let mut last_look = 0;
    loop {
        lanczos.step(operator)?;
        products += 1;
        let size = lanczos.size();
        let products_since_look = products - last_look;
        let progress = Progress { products, products_since_look, size, block, lanczos: &lanczos };
        let instruction = observer.after_product(&progress)?;
        if instruction == Instruction::Stop {
            let eigen = lanczos.ritz_pairs(0)?;
            return Ok(Outcome { eigen, ending: Ending::Stopped, products });
        }

        let is_exact = lanczos.pending() == 0;
        let is_full = size + lanczos.pending() > capacity;
        let is_spent = products >= goal.most_products;
        let is_asked = instruction == Instruction::Look && products >= FIRST_LOOK && size >= keep;
        if size < count || !(is_exact || is_full || is_spent || is_asked) {
            continue;
        }

        last_look = products;
        let eigen = match is_lean {
            true => lanczos.leading_ritz_pairs(if is_full && !is_exact { keep } else { count })?,
            false => lanczos.ritz_pairs(keep)?,
        };
        let mut has_converged = true;
        let mut worst_ratio = 1.0f64;
        for (j, &residual) in eigen.residuals[..count].iter().enumerate() {
            let target = goal.target(&eigen.values, j);
            has_converged &= residual <= target;
            worst_ratio = worst_ratio.max(residual / target);
        }
        observer.after_look(products, worst_ratio);

        if has_converged || is_spent {
            let ending = if has_converged { Ending::Converged } else { Ending::OutOfProducts };
            return Ok(Outcome { eigen: lanczos.into_expanded(eigen), ending, products });
        }
        if is_full {
            lanczos.restart(&eigen);
        }
    }
}

/// Whether the converged Ritz `values` may lack a copy of a repeated eigenvalue.
///
/// A block of b vectors sees at most b copies, and small residuals do not reveal the others. So the
/// sign is a run of b nearly equal values, followed by a smaller one among those wanted.
fn may_hide_a_copy(values: &[f64], sizes: Sizes, goal: &Goal) -> bool {
    if values.len() >= sizes.order {
        return false;
    }
    let last_wanted = values[sizes.count - 1];
    values[..sizes.count - 1].windows(sizes.block).any(|run| {
        let resolution = goal.residual(run[0], values[0]);
        let is_cluster = run[0] - run[sizes.block - 1] <= CLUSTER_WIDTH * resolution;
        is_cluster && run[0] - last_wanted > resolution
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Mat, MatRef};

    const ORDER: usize = 300;
    const RELATIVE: f64 = 1e-10;

    /// A diagonal matrix, given its entry at each place. To a random block it is like any other
    /// matrix with those eigenvalues.
    struct Diagonal(fn(usize) -> f64);

    impl SymmetricOperator for Diagonal {
        fn apply(&self, vectors: MatRef<'_, f64>) -> Result<Mat<f64>> {
            Ok(Mat::from_fn(ORDER, vectors.ncols(), |i, j| self.0(i) * vectors[(i, j)]))
        }
    }

    /// Eigenvalues that fall so slowly that a search must restart.
    const LINEAR: Diagonal = Diagonal(|i| (ORDER - i) as f64);

    /// Gives the instruction for each number of products, and records what it is told.
    struct Script {
        instruction: fn(usize) -> Instruction,
        looks: Vec<usize>,
        widenings: usize,
    }

    impl Script {
        fn new(instruction: fn(usize) -> Instruction) -> Self {
            Self { instruction, looks: Vec::new(), widenings: 0 }
        }

        fn run(&mut self, operator: &Diagonal, count: usize, most_products: usize) -> Outcome {
            let goal = Goal { most_products, ..Goal::new(RELATIVE, 0.0) };
            search(operator, Sizes::new(ORDER, count, 2), goal, self, 0).unwrap()
        }
    }

    impl Observer for Script {
        fn after_product(&mut self, progress: &Progress<'_>) -> Result<Instruction> {
            Ok((self.instruction)(progress.products))
        }

        fn after_look(&mut self, products: usize, _: f64) {
            self.looks.push(products);
        }

        fn after_widening(&mut self, _: &Goal) {
            self.widenings += 1;
        }
    }

    /// A Ritz value is within its residual of an eigenvalue.
    fn assert_values(outcome: &Outcome, operator: &Diagonal, count: usize) {
        assert_eq!(outcome.ending, Ending::Converged);
        for (j, value) in outcome.eigen.values[..count].iter().enumerate() {
            assert!((value - operator.0(j)).abs() <= RELATIVE * value, "{value} at {j}");
        }
    }

    #[test]
    fn it_finds_known_pairs_across_restarts_whether_or_not_it_is_told_to_look() {
        let eager = Script::new(|_| Instruction::Look).run(&LINEAR, 4, 1000);
        let lazy = Script::new(|_| Instruction::Continue).run(&LINEAR, 4, 1000);
        assert!(2 * eager.products > Sizes::new(ORDER, 4, 2).capacity);
        for outcome in [eager, lazy] {
            assert_values(&outcome, &LINEAR, 4);
            for j in 0..4 {
                // The sine of a vector's error is at most its residual over the gap, which is 1.
                let mut error = outcome.eigen.vectors.col(j).to_owned();
                error[j] = 0.0;
                assert!(error.norm_l2() <= RELATIVE * LINEAR.0(j));
            }
        }
    }

    #[test]
    fn a_lean_search_finds_the_same_pairs_with_or_without_a_restart() {
        let goal = Goal::new(RELATIVE, 0.0);
        let sizes = Sizes::new(ORDER, 4, 2).lean();
        for (operator, restarts) in [(LINEAR, true), (Diagonal(|i| 1.0 / (i + 1) as f64), false)] {
            let mut script = Script::new(|_| Instruction::Look);
            let outcome = search(&operator, sizes, goal, &mut script, 0).unwrap();
            assert_values(&outcome, &operator, 4);
            assert_eq!(2 * outcome.products > sizes.capacity, restarts);
        }
    }

    #[test]
    fn it_looks_when_told_but_not_too_early_and_ends_when_its_products_are_spent() {
        let mut script = Script::new(|products| match products {
            1 | 6 => Instruction::Look,
            _ => Instruction::Continue,
        });
        let outcome = script.run(&LINEAR, 4, 9);
        assert_eq!(script.looks, [6, 9]);
        assert_eq!(outcome.ending, Ending::OutOfProducts);
        assert_eq!(outcome.products, 9);
        assert!(outcome.shortfall().is_some());
    }

    #[test]
    fn its_observer_can_stop_it() {
        let stop_at_five =
            |products| if products == 5 { Instruction::Stop } else { Instruction::Look };
        let outcome = Script::new(stop_at_five).run(&LINEAR, 4, 1000);
        assert_eq!(outcome.ending, Ending::Stopped);
        assert_eq!(outcome.products, 5);
    }

    #[test]
    fn it_widens_its_block_to_find_every_copy_of_a_repeated_eigenvalue() {
        let three_copies = Diagonal(|i| 1.0 / i.max(2) as f64);
        let mut script = Script::new(|_| Instruction::Look);
        assert_values(&script.run(&three_copies, 4, 1000), &three_copies, 4);
        assert_eq!(script.widenings, 1);
    }

    #[test]
    fn the_weights_of_its_quadrature_add_up_to_one() {
        let nodes = quadrature(&LINEAR, Sizes::new(ORDER, 4, 2), 4, 0).unwrap();
        assert_eq!(nodes.len(), 8);
        let total: f64 = nodes.iter().map(|node| node.weight).sum();
        assert!((total - 1.0).abs() <= ORDER as f64 * f64::EPSILON);
    }
}

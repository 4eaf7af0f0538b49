//! Generated problems: a clean signal, what is done to spoil it, and the truth about both.

mod counts;
mod generator;
mod genotypes;
mod negative_binomial;
mod planted;
mod planting;
mod range;
mod recipe;
mod truth;

pub use counts::Counts;
pub use generator::Generator;
pub use genotypes::Genotypes;
pub use planted::{Planted, Spectrum};
pub use planting::Planting;
pub use recipe::Recipe;
pub use truth::{Generated, Truth};

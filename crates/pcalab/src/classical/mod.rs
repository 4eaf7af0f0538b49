//! The methods that find the leading eigenpairs of AᵀA.

mod cheapest;
mod covariance;
mod krylov;
#[cfg(feature = "linfa")]
mod linfa;
#[cfg(feature = "nalgebra")]
mod nalgebra;
mod operators;
mod pilot;
mod randomized;
mod rejection;
mod ritz;
mod stored;
mod svd;

pub(crate) use self::cheapest::Cheapest;
pub use self::covariance::Covariance;
pub use self::krylov::Krylov;
#[cfg(feature = "linfa")]
pub use self::linfa::Linfa;
#[cfg(feature = "nalgebra")]
pub use self::nalgebra::Nalgebra;
pub use self::pilot::Pilot;
pub use self::randomized::Randomized;
pub use self::svd::Svd;

//! Writing files safely, and what their formats share.

mod atomic;
pub(crate) mod columns;
mod destination;
mod format;

pub use atomic::write_atomically;
pub use destination::Destination;
pub use format::Format;

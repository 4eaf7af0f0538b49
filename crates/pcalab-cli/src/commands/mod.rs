//! One module for each kind of command, and for the options that only some of them share.

pub mod advise;
pub mod apply;
pub mod backends;
pub mod calibrate;
pub mod choose;
pub mod compare;
pub mod evaluate;
mod extras;
pub mod fit;
mod fitting;
pub mod gate;
pub mod grade;
pub mod merge;
pub mod plot;
pub mod regress;
pub mod sweep;

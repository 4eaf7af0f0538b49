//! The limit on the memory that a reading holds.

use pcalab::{Parameter, Remedy};

use crate::error::Step;
use crate::message::{ReadMessage, ReadRemedy, shown_bytes};
use crate::options::ReadOptions;

/// The most bytes of data that are held, unless the options say otherwise.
const USUAL_MEMORY: u64 = 4_000_000_000;

impl ReadOptions {
    /// The most bytes of data to hold.
    pub(crate) fn room(&self) -> usize {
        self.memory.unwrap_or(USUAL_MEMORY).try_into().unwrap_or(usize::MAX)
    }

    /// Refuses a `thing` that must be held whole, and takes too many `bytes`.
    pub(crate) fn check_room(&self, bytes: usize, thing: &str) -> Step<()> {
        if bytes <= self.room() {
            return Ok(());
        }
        Err(ReadMessage::new(
            format!("{thing} would take over the memory limit of {}", shown_bytes(self.room())),
            [
                ReadRemedy::other("check the file"),
                ReadRemedy::General(Remedy::Raise(Parameter::Memory)),
                ReadRemedy::other("raise any limit of the system's"),
            ],
        ))
    }
}

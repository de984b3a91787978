//! States in a form that can leave the process: for a checkpoint, or for another host.
//!
//! Handles and codes depend on timing, so a *stream* explains them as it goes. Each packet has *definitions*, and then
//! rows in the sender's layout, in which a raw slot holds a reference. The receiver translates them to its own layout, so
//! each side can widen when it must. `docs/large-searches.md` gives the format, which later releases must still read.

mod chunks;
mod export;
mod import;
mod scatter;

pub use export::{Exporter, export_state};
pub use import::{Importer, Malformed, import_state};
pub use scatter::Scatter;

/// What a definition starts with. Those up to `LAZY` define the next value.
mod tag {
    pub const BOOLEAN: u32 = 0;
    pub const INTEGER: u32 = 1;
    pub const REAL: u32 = 2;
    pub const STRING: u32 = 3;
    pub const ATOM: u32 = 4;
    pub const SET: u32 = 5;
    pub const FUNCTION: u32 = 6;
    pub const ANYTHING: u32 = 7;
    pub const LAZY: u32 = 8;
    pub const FORGET: u32 = 9;
    pub const LAYOUT: u32 = 10;
    pub const CODES: u32 = 11;

    /// The shapes of a layout.
    pub const RAW: u32 = 0;
    pub const CODED: u32 = 1;
    pub const SPLIT: u32 = 2;
}

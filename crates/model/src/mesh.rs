//! The hosts of a cluster, as one of them sees them.

use crate::Diagnostic;

pub trait Mesh: Send + Sync + std::fmt::Debug {
    /// The name of each host, in the order that all share.
    fn hosts(&self) -> &[String];

    /// Which of them this is.
    fn index(&self) -> usize;

    /// Sends one parcel to each host, this one included, and waits for one from each. Fails once a host is lost.
    fn exchange(&self, parcels: Vec<Vec<u64>>) -> Result<Vec<Vec<u64>>, Diagnostic>;
}

//! Checks and proves models written in TLA+ and in the languages of Cubicle, ArcaSim and STeP.
//!
//! [`check`] searches one finite instance, and [`prove`] answers for all sizes. Each returns a [`Report`], also for a
//! file that cannot be read. [`load`] only reads.
//!
//! ```
//! use throng::{CheckOptions, Control, Input, Palette, Verdict};
//!
//! let input = Input::new("../../examples/flood/Flood.tla").set("Rounds", 2).property("Agreement");
//! let report = throng::check(&input, &CheckOptions::default(), &Control::default());
//! assert_eq!(report.outcome.verdict, Verdict::Violated);
//! assert_eq!(report.trace().unwrap().steps.len(), 7);
//! print!("{}", report.text(Palette::Plain));
//! ```

mod check;
mod files;
mod host;
mod hosts;
mod input;
mod load;

pub use check::{CheckOptions, check};
pub use files::{Disk, FILE_SIZE_LIMIT, read_text};
pub use host::{Printer, SystemHost};
pub use hosts::Hosts;
pub use input::{Input, Language, Question};
pub use load::{Loaded, load};
pub use throng_explore::{Checkpoints, Options as SearchOptions, Simulation};
pub use throng_model::{self as model, Control, Outcome, Verdict};
pub use throng_prove::Options as ProveOptions;
pub use throng_report::{Palette, Report};

/// Do the properties hold for every number of processes and every value of the free parameters?
///
/// ```
/// use throng::{Control, Input, ProveOptions, Verdict};
///
/// let for_all = vec!["Threads".into()];
/// let input = Input { for_all, ..Input::new("../../examples/spinlock/SpinLock.tla").property("Exclusion") };
/// let options = ProveOptions { certificate: true, ..ProveOptions::default() };
/// let outcome = throng::prove(&input, &options, &Control::default()).outcome;
/// assert_eq!(outcome.verdict, Verdict::Holds);
/// assert!(!outcome.proof.unwrap().obligations.is_empty());
/// ```
pub fn prove(input: &Input, options: &ProveOptions, control: &Control) -> Report {
    load(input, Question::Prove).answer(|model| throng_prove::prove(model, options, control))
}

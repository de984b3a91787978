//! Searches the states of one instance.
//!
//! `plan` sorts the properties, `search` fills the `store`, `temporal` looks for fair loops in it, and `answer` has the
//! reference evaluator confirm each counterexample. The result depends neither on timing nor on the number of workers.
//!
//! ```
//! use throng_eval::{Instance, Settings};
//! use throng_model::{Control, Model, Verdict};
//! let instance = Instance::new(Model::default(), Settings::default()).unwrap();
//! let outcome = throng_explore::check(&instance.into(), &Default::default(), &Control::default());
//! assert_eq!(outcome.verdict, Verdict::Holds);
//! ```

mod answer;
mod check;
mod checkpoint;
mod facts;
mod incident;
mod parcel;
mod plan;
mod question;
mod replay;
mod sample;
mod search;
mod setting;
mod sharing;
mod simulate;
mod store;
mod syntax;
mod temporal;
pub mod vacuity;

use std::path::PathBuf;
use std::sync::Arc;

pub use check::check;
pub use checkpoint::Checkpoints;
pub use replay::replay;
pub use sample::{Sample, sample};
pub use throng_compile::Tier;
use throng_model::{Mesh, Model, Span};

#[derive(Clone, Debug)]
pub struct Options {
    /// Search on after a violation.
    pub keep_going: bool,
    /// Look for a symmetry that the model does not declare.
    pub reduce: bool,
    /// Fill in `Outcome::graph`.
    pub graph: bool,
    /// Fill in `Outcome::discoveries`.
    pub coverage: bool,
    /// Make random runs instead of searching.
    pub simulation: Option<Simulation>,
    /// Where the search goes on once its memory is full. Without a folder, it ends there.
    pub scratch: Option<PathBuf>,
    pub checkpoints: Option<Checkpoints>,
    /// Be one host of this cluster.
    pub cluster: Option<Arc<dyn Mesh>>,
    /// What has shaped the model besides its texts, by name. Checkpoints and hosts must agree on it.
    pub settings: Vec<(String, String)>,
    pub tier: Tier,
    /// For tests: leave no spare bits in a packed state, so that its layout widens often.
    pub tight: bool,
}

#[derive(Clone, Debug)]
pub struct Simulation {
    pub seed: u64,
    /// The most states on a run.
    pub depth: usize,
    /// Without a number, it goes on until it finds a violation or is stopped.
    pub runs: Option<u64>,
    /// Make each choice of a step at random, and never list all the steps from a state.
    pub generates: bool,
    /// Gets each run that finds no fault, with its number.
    pub listener: Option<std::sync::mpsc::Sender<(u64, throng_model::Trace)>>,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            keep_going: false,
            reduce: true,
            graph: false,
            coverage: false,
            simulation: None,
            // `/tmp` is often in memory.
            scratch: Some(std::env::var_os("TMPDIR").unwrap_or("/var/tmp".into()).into()),
            checkpoints: None,
            cluster: None,
            settings: Vec::new(),
            tier: Tier::default(),
            tight: false,
        }
    }
}

impl Default for Simulation {
    fn default() -> Self {
        Simulation { seed: 0, depth: 100, runs: None, generates: false, listener: None }
    }
}

/// The text at `span`, on one line and of a length that suits a message.
fn quote(model: &Model, span: Span) -> String {
    throng_eval::Brief(model.sources.text(span).split_whitespace().collect::<Vec<_>>().join(" ")).to_string()
}

//! The search of one instance.

use std::sync::Arc;

use throng_eval::{Instance, Settings};
use throng_model::{Control, Model, Outcome};

use crate::{Hosts, Input, Printer, Question, Report, SearchOptions, SystemHost, load};

/// How to search, and what the spec may do meanwhile. By default it prints nothing and changes nothing.
#[derive(Clone, Default)]
pub struct CheckOptions {
    pub search: SearchOptions,
    /// Decides the spec's own random choices.
    pub seed: u64,
    /// Lets the spec write files and run programs.
    pub allow_io: bool,
    pub print: Option<Printer>,
    /// Join this cluster for the search.
    pub hosts: Option<Hosts>,
    /// What `TLCGet` gives for keys such as `"-Dname"`.
    pub properties: Vec<(String, String)>,
}

/// Do the properties hold on this one finite instance?
///
/// ```
/// use throng::{CheckOptions, Control, Input};
///
/// let input = Input::new("../../examples/spinlock/SpinLock.tla");
/// let report = throng::check(&input, &CheckOptions::default(), &Control { workers: 1, ..Control::default() });
/// assert_eq!(report.outcome.verdict, throng::Verdict::Holds);
/// assert_eq!(report.json()["states"]["distinct"], 8);
/// ```
pub fn check(input: &Input, options: &CheckOptions, control: &Control) -> Report {
    let mut options = options.clone();
    let settings = &mut options.search.settings;
    // The order counts: a later value wins, and strings rank by their first appearance.
    let assignments: Vec<_> = input.set.iter().map(|(name, value)| format!("{name}={value}")).collect();
    settings.extend((!assignments.is_empty()).then(|| ("--set".into(), assignments.join("\n"))));
    settings.extend(input.procs.map(|count| ("--procs".into(), count.to_string())));
    settings.extend(input.ints.iter().map(|range| ("--ints".into(), format!("{}..{}", range.start(), range.end()))));
    load(input, Question::Check).answer(|model| options.run(model, control))
}

impl CheckOptions {
    /// Searches a model that has a value for each parameter.
    pub fn run(&self, model: &Model, control: &Control) -> Outcome {
        let mut search = self.search.clone();
        search
            .settings
            .extend(self.properties.iter().filter(|(key, _)| model.symbols.get(key).rank().is_some()).cloned());
        match self.hosts.as_ref().map(|hosts| hosts.join(control)).transpose() {
            Ok(cluster) => search.cluster = cluster.or(search.cluster),
            Err(error) => return Outcome::error(vec![error]),
        }
        let host = Arc::new(SystemHost::new(self.allow_io, self.print.clone()));
        let mut outcome = match Instance::new(model.clone(), Settings { seed: self.seed, host: host.clone() }) {
            Ok(instance) => {
                self.properties.iter().for_each(|(key, value)| instance.publish(key, model.string(value)));
                throng_explore::check(&Arc::new(instance), &search, control)
            }
            Err(errors) => Outcome::error(errors),
        };
        outcome.diagnostics.extend(host.warnings());
        outcome
    }
}

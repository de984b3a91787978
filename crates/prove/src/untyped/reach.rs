//! Small instances, and proofs that a premise is never met, for the warnings of [`vacuity`].

use std::sync::Arc;
use std::time::Duration;

use throng_eval::{Instance, Settings};
use throng_model::{Control, Diagnostic, Model, Property, PropertyKind, Verdict};

use super::{SmallModel, small_models};
use crate::vacuity::{self, Event, Knowledge, Tried};
use crate::{Options, limited};

const STATES: usize = 1_000;
/// For the samples, and again for the proofs.
const TIME: Duration = Duration::from_secs(2);

pub fn warnings(model: &Model, options: &Options, control: &Control) -> Vec<Diagnostic> {
    let sampling = limited(control, TIME);
    let small = small_models(model, &sampling).unwrap_or_default();
    // Of one size, the last has the greatest parameters, and so the most behaviour.
    let richest = small.chunk_by(|a, b| a.size == b.size).flat_map(|alike| alike.iter().rev().take(2));
    let sample = |small: &SmallModel| {
        let instance = Arc::new(Instance::new(small.model.clone(), Settings::default()).ok()?);
        Some(Arc::new(Tried { sample: throng_explore::sample(&instance, STATES, options.seed, &sampling), instance }))
    };
    let instances = richest.take_while(|_| sampling.must_stop().is_none()).filter_map(sample);
    vacuity::warnings(model, instances, |events| {
        let proving = limited(control, TIME);
        let decide = |event: &Event| match event {
            Event::Premise(_, premise) => {
                let kind = if premise.is_initial { PropertyKind::Temporal } else { PropertyKind::Invariant };
                let unmet = Property { name: "unmet".into(), kind, expr: premise.probe.clone().negated() };
                let options = Options { certificate: false, ..options.clone() };
                match super::prove(&Model { properties: vec![unmet], ..model.clone() }, &options, &proving).verdict {
                    Verdict::Holds => Knowledge::Never,
                    Verdict::Violated => Knowledge::Happens,
                    _ => Knowledge::Unknown,
                }
            }
            _ => Knowledge::Unknown,
        };
        events.iter().map(decide).collect()
    })
}

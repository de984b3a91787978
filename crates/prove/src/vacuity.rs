//! Warns when a proof is empty because nothing happens, for a model in any language.
//!
//! Small instances show most things to happen. The method of proof is asked about the rest, and each warning says
//! whether it is proved or only seen.

use std::ops::ControlFlow;
use std::sync::Arc;

use hashbrown::HashMap;
use throng_eval::{At, Instance};
use throng_explore::Sample;
use throng_explore::vacuity::{self, Premise};
use throng_model::{ActionId, Diagnostic, Expr, Model, State};

/// Runs that end this early are suspect. Later ends are the design of a round-based algorithm, if it has parameters.
const EARLY_END: u64 = 4;
const LATE_END: u64 = 32;
/// How many steps may be generated in one instance, to see an action or a long run.
const STEP_LIMIT: usize = 20_000;

/// How many instances must be searched to the end before what they lack is worth a warning.
const SEARCHED_ENOUGH: usize = 3;
const TRIED: &str = "on the instances tried";

/// Something that ought to happen in some run.
#[derive(Clone, Debug)]
pub enum Event {
    Start,
    /// A run with this many steps.
    Steps(u64),
    Action(ActionId),
    /// By its index in `Model::cases`.
    Case(usize),
    /// With its index in `vacuity::premises`.
    Premise(usize, Premise),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Knowledge {
    Happens,
    /// In no instance.
    Never,
    Unknown,
}

/// An instance of the model, with some of its reachable states.
pub struct Tried {
    pub instance: Arc<Instance>,
    pub sample: Sample,
}

/// `instances` are drawn only while some event is unseen. `decide` gives what the method can prove of each event.
pub fn warnings(
    model: &Model,
    instances: impl IntoIterator<Item = Arc<Tried>>,
    decide: impl FnOnce(&[Event]) -> Vec<Knowledge>,
) -> Vec<Diagnostic> {
    let Some(behaviour) = &model.behaviour else { return Vec::new() };
    let countable = vacuity::countable(model, &behaviour.next);
    let actions = (0..).map(ActionId).zip(countable).filter(|action| action.1).map(|action| Event::Action(action.0));
    let premises = vacuity::premises(model).into_iter().enumerate().map(|(at, premise)| Event::Premise(at, premise));
    let enough = if model.parameters.iter().any(|parameter| parameter.value.is_none()) { EARLY_END } else { LATE_END };
    let mut unseen: Vec<Event> = [Event::Start].into_iter().chain((1..=enough).map(Event::Steps)).collect();
    unseen.extend(actions.chain((0..model.cases.len()).map(Event::Case)).chain(premises));

    let (mut searched, mut instances) = (Vec::new(), instances.into_iter());
    while let Some(tried) = (!unseen.is_empty()).then(|| instances.next()).flatten() {
        let mut observer = Observer::new(&tried, enough);
        unseen.retain(|event| !observer.sees(event));
        searched.push(tried.sample.is_complete && observer.steps_left > 0);
    }
    if unseen.is_empty() {
        return Vec::new();
    }
    // That something is missing from the very smallest instances says little.
    let is_searched = !searched.is_empty() && searched.iter().take(SEARCHED_ENOUGH).all(|&wholly| wholly);
    let knowledge = decide(&unseen);
    let proved = if model.parameters.is_empty() { "for any values (proved)" } else { "for any size (proved)" };
    let extent = |knowledge| match knowledge {
        Knowledge::Never => Some(proved),
        Knowledge::Unknown if is_searched => Some(TRIED),
        _ => None,
    };
    let findings: Vec<_> =
        unseen.iter().zip(knowledge).filter_map(|(event, known)| Some((event, extent(known)?))).collect();
    word(model, &findings)
}

fn word(model: &Model, findings: &[(&Event, &str)]) -> Vec<Diagnostic> {
    let (mut warnings, mut unmet, mut unused) = (Vec::new(), Vec::new(), Vec::new());
    let premises = vacuity::premises(model);
    let is_found =
        |wanted: usize| findings.iter().any(|finding| matches!(finding.0, Event::Premise(at, _) if *at == wanted));
    for &(event, extent) in findings {
        match event {
            Event::Start => return vec![vacuity::no_initial_state(model, extent)],
            Event::Steps(steps) if warnings.is_empty() => warnings.push(vacuity::stuck(model, steps - 1, extent)),
            Event::Steps(_) => {}
            Event::Action(id) => warnings.push(vacuity::never_enabled(&model[*id].name, model[*id].span, extent)),
            Event::Case(at) => unused.push((*at, extent)),
            Event::Premise(_, premise) => {
                // One text may be several premises, and is met if any of them is.
                let mut alike = (0..premises.len())
                    .filter(|&at| (premises[at].property, premises[at].span) == (premise.property, premise.span));
                if !premise.outer.is_some_and(is_found)
                    && alike.all(is_found)
                    && !unmet.contains(&(premise.property, premise.span))
                {
                    unmet.push((premise.property, premise.span));
                    warnings.push(vacuity::vacuous(model, premise, extent));
                }
            }
        }
    }
    let extent =
        if unused.iter().any(|case| case.1 == TRIED) { TRIED } else { unused.first().map_or(TRIED, |case| case.1) };
    warnings.extend(vacuity::unused_cases(model, &unused.iter().map(|case| case.0).collect::<Vec<_>>(), extent));
    warnings
}

struct Observer<'a> {
    instance: &'a Instance,
    states: &'a [State],
    premises: Vec<Premise>,
    /// The actions seen in the steps from the first `expanded` states.
    taken: Vec<bool>,
    expanded: usize,
    longest: Option<u64>,
    enough: u64,
    steps_left: usize,
}

impl<'a> Observer<'a> {
    fn new(Tried { instance, sample }: &'a Tried, enough: u64) -> Self {
        let (premises, taken) = (vacuity::premises(instance.model()), vec![false; instance.model().actions.len()]);
        Observer {
            instance,
            states: &sample.states,
            premises,
            taken,
            expanded: 0,
            longest: None,
            enough,
            steps_left: STEP_LIMIT,
        }
    }

    fn sees(&mut self, event: &Event) -> bool {
        let instance = self.instance;
        let is_initial = |state: &&State| instance.is_initial(state).unwrap_or(true);
        // What cannot be evaluated gets the benefit of the doubt.
        let holds = |probe: &Expr, state: &State| instance.truth(probe, At::state(state)).unwrap_or(true);
        match event {
            Event::Start => !self.states.is_empty(),
            Event::Case(at) => self.states.iter().any(|state| holds(&instance.model().cases[*at].expr, state)),
            Event::Premise(at, _) => self.premises.get(*at).is_none_or(|premise| {
                self.states
                    .iter()
                    .filter(|state| holds(&premise.probe, state))
                    .any(|state| !premise.is_initial || is_initial(&state))
            }),
            Event::Action(id) => {
                while !self.taken[id.index()] && self.expanded < self.states.len() && self.steps_left > 0 {
                    self.expanded += 1;
                    self.successors(&self.states[self.expanded - 1]);
                }
                self.taken[id.index()]
            }
            &Event::Steps(steps) => {
                if self.longest.is_none() {
                    let (mut known, mut longest) = (HashMap::new(), 0);
                    for state in self.states.iter().take_while(is_initial) {
                        longest = if longest < self.enough {
                            longest.max(self.longest_from(state, self.enough, &mut known))
                        } else {
                            break;
                        };
                    }
                    self.longest = Some(longest);
                }
                self.longest >= Some(steps)
            }
        }
    }

    fn successors(&mut self, state: &State) -> Vec<State> {
        let (mut found, model) = (Vec::new(), self.instance.model());
        let mut keep = |next, label: Option<throng_model::Label>| {
            label.into_iter().for_each(|label| self.taken[label.action.index()] = true);
            found.push(next);
            self.steps_left = self.steps_left.saturating_sub(1);
            if self.steps_left == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        if model.behaviour.iter().any(|all| self.instance.successors(&all.next, At::state(state), &mut keep).is_err()) {
            self.steps_left = 0;
        }
        found
    }

    /// The most steps that a run from `state` takes, up to `most`.
    fn longest_from(&mut self, state: &State, most: u64, known: &mut HashMap<State, u64>) -> u64 {
        if most == 0 || self.steps_left == 0 {
            return 0;
        } else if let Some(&longest) = known.get(state) {
            return longest.min(most);
        }
        let mut longest = 0;
        for next in self.successors(state) {
            longest = longest.max(1 + self.longest_from(&next, most - 1, known));
            if longest == most {
                return most;
            }
        }
        known.insert(state.clone(), longest);
        longest
    }
}

//! One thread's access to a machine: compiled code first, and the reference evaluator where that gives no answer.

use std::ops::ControlFlow;
use std::sync::Arc;

use throng_eval::{At, Error, Fault, Instance};
use throng_model::{Span, State};

use crate::Steps;
use crate::layout::Layout;
use crate::machine::{FIRST_PREDICATE, INITIAL, NEXT, Shared, VIEW, refusal};
use crate::portable::Scatter;
use crate::run::{BATCH, Program, Run, Scratch};
use crate::symmetry::{Canonicaliser, Symmetry};
use crate::values::{Handle, Items, Operations};

#[derive(Clone, Debug)]
pub enum Stop {
    /// A value does not fit the layout: adapt the machine, migrate the stored states, and ask again.
    Outgrown,
    Error(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Stop {
        Stop::Error(error)
    }
}

pub struct Worker {
    shared: Arc<Shared>,
    program: Arc<Program>,
    scratch: Scratch,
    /// Where predicates put their successors, of which they have none.
    nowhere: Steps,
    referred: u64,
    canonicaliser: Option<Canonicaliser>,
    scatter: Option<Scatter>,
}

impl Worker {
    pub(crate) fn new(shared: Arc<Shared>, program: Arc<Program>) -> Worker {
        Worker {
            scratch: Scratch::new(&program).within(shared.cache_bytes),
            shared,
            program,
            nowhere: Steps::default(),
            referred: 0,
            canonicaliser: None,
            scatter: None,
        }
    }

    /// Sets what `TLCGet("level")` gives.
    #[inline]
    pub fn set_level(&mut self, level: u64) {
        self.scratch.level = level;
    }

    pub fn instance(&self) -> &Instance {
        self.shared.instance()
    }

    pub fn decode(&self, state: &[u64]) -> State {
        self.program.layout.values(state, &self.scratch.operations)
    }

    pub fn encode(&self, values: &State, state: &mut [u64]) -> Result<(), Stop> {
        self.shared.pack(&self.program.layout, values, state, &self.scratch.operations)
    }

    /// How many questions compiled code has left to the reference evaluator.
    pub fn referred(&self) -> u64 {
        self.referred
    }

    /// Hands over the initial states in batches, in a fixed order. After [`Stop::Outgrown`], start again.
    pub fn initial(&mut self, sink: &mut dyn FnMut(&Steps) -> ControlFlow<()>) -> Result<(), Stop> {
        if self.shared.starts_slowly {
            self.program.compile_now(INITIAL);
        }
        let width = self.program.layout.width;
        let (mut batch, mut handed, mut stopped) = (Steps::new(width), 0, false);
        let mut counting = |batch: &Steps| {
            handed += (0..batch.len()).map(|at| batch.weight(at)).sum::<u64>();
            let flow = sink(batch);
            stopped = flow.is_break();
            flow
        };
        let finished =
            Run::new(&self.program, &mut self.scratch, &mut batch, Some(&mut counting)).steps(INITIAL, &vec![0; width]);
        match finished {
            _ if stopped => return Ok(()),
            None if self.scratch.outgrown => return Err(Stop::Outgrown),
            None => batch.clear(),
            Some(_) => {}
        }
        // Pruned states are not a prefix of the reference evaluator's.
        let handed = if self.shared.symmetry.is_found() { 0 } else { handed };
        let result = if finished.is_none() { self.initial_by_reference(handed, &mut batch, sink) } else { Ok(()) };
        // The states before an error are checked first, and may end the search.
        if !batch.is_empty() && sink(&batch).is_break() { Ok(()) } else { result }
    }

    fn initial_by_reference(&mut self, mut handed: u64, batch: &mut Steps, sink: crate::run::Sink) -> Result<(), Stop> {
        self.referred += 1;
        let (mut state, mut packed) = (vec![0; self.program.layout.width], Ok(()));
        self.shared.instance().initial_states(&mut |values| {
            if handed > 0 {
                handed -= 1;
                return ControlFlow::Continue(());
            }
            packed = self.shared.pack(&self.program.layout, &values, &mut state, &self.scratch.operations);
            if packed.is_err() {
                return ControlFlow::Break(());
            }
            batch.push(&state, None, 1);
            if batch.len() < BATCH {
                return ControlFlow::Continue(());
            }
            let flow = sink(batch);
            batch.clear();
            flow
        })?;
        packed
    }

    /// Appends the successors, in the reference evaluator's order.
    #[inline]
    pub fn successors(&mut self, state: &[u64], out: &mut Steps) -> Result<(), Stop> {
        self.abridged_successors(state, out, None)
    }

    /// With a `turn`, which must rise from call to call, a few steps may stand for many to states that earlier turns have
    /// given. The weights for each action add up to the same.
    #[inline]
    pub fn abridged_successors(&mut self, state: &[u64], out: &mut Steps, turn: Option<u32>) -> Result<(), Stop> {
        let first = out.len();
        let mut run = Run::new(&self.program, &mut self.scratch, out, None);
        run.turn = turn;
        if run.steps(NEXT, state).is_some() {
            return Ok(());
        }
        out.truncate(first);
        if self.scratch.outgrown { Err(Stop::Outgrown) } else { self.successors_by_reference(state, out) }
    }

    /// Makes it as if this turn and the later ones had not been.
    #[inline]
    pub fn forget_steps(&mut self, turn: u32) {
        self.scratch.hubs.forget_from(turn);
    }

    #[cold]
    fn successors_by_reference(&mut self, state: &[u64], out: &mut Steps) -> Result<(), Stop> {
        let values = self.refer(state);
        let Some(behaviour) = &self.shared.instance().model().behaviour else { return Ok(()) };
        let (mut next, mut packed) = (vec![0; state.len()], Ok(()));
        self.shared.instance().successors(&behaviour.next, self.at(&values, None), &mut |values, label| {
            packed = self.shared.pack(&self.program.layout, &values, &mut next, &self.scratch.operations);
            if packed.is_err() {
                return ControlFlow::Break(());
            }
            out.push(&next, label.map(|label| label.action), 1);
            ControlFlow::Continue(())
        })?;
        packed
    }

    /// The truth of one of the machine's predicates, in a state or a step.
    #[inline]
    pub fn holds(&mut self, predicate: usize, state: &[u64], next: Option<&[u64]>) -> Result<bool, Error> {
        if (next.is_some() || !self.shared.predicates[predicate].1)
            && let Some(truth) = self.value(FIRST_PREDICATE + predicate as u32, state, next).and_then(Handle::as_bool)
        {
            return Ok(truth);
        }
        self.holds_by_reference(predicate, state, next)
    }

    #[cold]
    fn holds_by_reference(&mut self, predicate: usize, state: &[u64], next: Option<&[u64]>) -> Result<bool, Error> {
        let (state, next) =
            (self.refer(state), next.map(|next| self.program.layout.values(next, &self.scratch.operations)));
        self.shared.instance().truth(&self.shared.predicates[predicate].0, self.at(&state, next.as_ref()))
    }

    /// Writes what tells this state from others under the view and the symmetry. Returns how many of the model's
    /// distinct states have that key: one, unless the machine is reduced.
    pub fn key(&mut self, state: &[u64], key: &mut [u64]) -> Result<u64, Stop> {
        let (Symmetry::Declared(sorts) | Symmetry::Found(sorts)) = &self.shared.symmetry else {
            return self.key_of_values(state, key).map(|()| 1);
        };
        let (layout, operations) = (&self.program.layout, &self.scratch.operations);
        let canonicaliser =
            self.canonicaliser.get_or_insert_with(|| Canonicaliser::new(sorts.clone(), layout.clone(), operations));
        match canonicaliser.canonical(state, key, operations) {
            Ok(orbit) => Ok(if self.shared.symmetry.is_found() { orbit } else { 1 }),
            Err(misfit) => Err(self.refuse(misfit.ok_or_else(|| self.unpermutable())?)),
        }
    }

    /// A hash that is the same in every process, and for all states with one key.
    #[inline]
    pub fn scatter(&mut self, state: &[u64]) -> Result<u64, Error> {
        let view = self.shared.instance().model().search.view.is_some().then(|| self.view(state)).transpose()?;
        let (layout, operations) = (&self.program.layout, &self.scratch.operations);
        let scatter = self.scatter.get_or_insert_with(|| Scatter::new(layout, &self.shared.symmetry, operations));
        Ok(match view {
            Some(view) => scatter.of_view(view, operations),
            None => scatter.of_state(state, operations),
        })
    }

    pub(crate) fn parts(&self) -> (&Arc<Layout>, &Operations) {
        (&self.program.layout, &self.scratch.operations)
    }

    /// Notes a state that the next layout must fit.
    pub(crate) fn refuse(&self, misfit: Vec<Handle>) -> Stop {
        self.shared.misfits.lock().push(misfit);
        Stop::Outgrown
    }

    fn unpermutable(&self) -> Error {
        let span = self.shared.instance().model().search.symmetry.as_ref().map_or(Span::NONE, |symmetry| symmetry.span);
        Fault::new("cannot apply the symmetry: a set would get members that cannot be compared, or memory is full")
            .at(span)
    }

    fn key_of_values(&mut self, state: &[u64], key: &mut [u64]) -> Result<(), Stop> {
        let mut values: Items = match self.shared.instance().model().search.view {
            Some(_) => Items::from_slice(&[self.view(state)?]),
            None => self
                .program
                .layout
                .unpack(state, &self.scratch.operations)
                .ok_or_else(|| refusal(&self.scratch.operations))?,
        };
        if let Symmetry::Listed(group) = &self.shared.symmetry {
            values = group.least_image(&values, &self.scratch.operations).ok_or_else(|| self.unpermutable())?;
        }
        key.fill(0);
        for (at, value) in values.iter().enumerate() {
            key[at / 2] |= u64::from(value.bits()) << (at % 2 * 32);
        }
        Ok(())
    }

    fn view(&mut self, state: &[u64]) -> Result<Handle, Error> {
        if let Some(view) = self.value(VIEW, state, None) {
            return Ok(view);
        }
        let (values, operations) = (self.refer(state), &self.scratch.operations);
        let instance = self.shared.instance();
        let view = instance
            .model()
            .search
            .view
            .as_ref()
            .map(|view| instance.value(view, self.at(&values, None)))
            .transpose()?;
        view.and_then(|view| operations.settle(operations.handle(&view)?)).ok_or_else(|| refusal(operations))
    }

    #[inline]
    fn value(&mut self, root: u32, state: &[u64], next: Option<&[u64]>) -> Option<Handle> {
        Run::new(&self.program, &mut self.scratch, &mut self.nowhere, None).value(root, state, next.unwrap_or_default())
    }

    fn refer(&mut self, state: &[u64]) -> State {
        self.referred += 1;
        self.decode(state)
    }

    fn at<'a>(&self, state: &'a State, next: Option<&'a State>) -> At<'a> {
        At { state: Some(state), next: next.map(Vec::as_slice), level: self.scratch.level }
    }
}

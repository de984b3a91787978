//! An instance, compiled for the layout that its states are known to fit.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use throng_eval::{Error, Fault, Instance, MAX_NESTING};
use throng_model::{Diagnostic, Expr, Span, State, Value};

use crate::code::{FunctionId, Role, lower};
use crate::layout::{Evidence, Fit, Indexing, Layout, Migration};
use crate::plan::{Planner, indexing};
use crate::run::Program;
use crate::sample;
use crate::specialise::Specialiser;
use crate::symmetry::Symmetry;
use crate::terms::{Head, Term, Terms};
use crate::values::{Disk, Handle, Operations, Universe};
use crate::worker::{Stop, Worker};

/// After this many generated states, narrower states repay compiling again.
const SNUG_AFTER: u64 = 6_000_000;

const MOST_SPARE_BITS: u32 = 3;

/// What evaluates a model. All give the same answers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tier {
    /// The reference evaluator alone.
    Reference,
    /// Register code, never compiled.
    Interpreted,
    /// Native code from the first call on.
    Native,
    /// Register code, of which each function is compiled once it is hot.
    #[default]
    Adaptive,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub tier: Tier,
    /// Apply the model's symmetry in [`Worker::key`].
    pub symmetry: bool,
    /// If the model declares none, look for a symmetry of its states, steps and all the predicates. Steps that only
    /// mirror others may then be left out, and counted in the weights of those. The model must have no effects.
    pub reduce: bool,
    /// Learn from one state and leave no spare bits, so that layouts widen often.
    pub tight: bool,
    /// The most memory for the successors that one worker remembers, if that is to be less than usual.
    pub cache_bytes: Option<u64>,
}

pub const INITIAL: FunctionId = 0;
pub const NEXT: FunctionId = 1;
pub const VIEW: FunctionId = 2;
pub const FIRST_PREDICATE: FunctionId = 3;

/// What outlives a change of layout.
pub struct Shared {
    pub universe: Arc<Universe>,
    pub tier: Tier,
    pub cache_bytes: Option<u64>,
    /// Each predicate, and whether it reads a next state.
    pub predicates: Vec<(Expr, bool)>,
    pub symmetry: Symmetry,
    pub starts_slowly: bool,
    /// The states that did not fit the layout.
    pub misfits: Mutex<Vec<Vec<Handle>>>,
}

impl Shared {
    pub fn instance(&self) -> &Instance {
        &self.universe.instance
    }

    pub fn pack(
        &self,
        layout: &Layout,
        values: &[Value],
        state: &mut [u64],
        operations: &Operations,
    ) -> Result<(), Stop> {
        let values: Vec<_> = values
            .iter()
            .map(|value| operations.handle(value))
            .collect::<Option<_>>()
            .ok_or_else(|| refusal(operations))?;
        layout.pack(&values, state, operations).ok_or_else(|| {
            self.misfits.lock().push(values);
            Stop::Outgrown
        })
    }
}

/// The code of the error for a value that is nested too deep.
pub const TOO_DEEP: &str = "too-deep";

fn heap_full() -> Error {
    Fault::new("the states hold more than 16 GiB of different values").at(Span::NONE)
}

/// Why a value could not be interned.
pub fn refusal(operations: &Operations) -> Error {
    if !operations.heap().has_met_too_deep() {
        return heap_full();
    }
    let span = operations.universe.instance.model().behaviour.as_ref().map_or(Span::NONE, |steps| steps.next.span);
    let message = format!("a value in a state is nested more than {MAX_NESTING} levels deep");
    let help = "does a step wrap a variable in a set, tuple or record each time, as `x' = <<x>>` does?";
    Error { diagnostic: Diagnostic::error(TOO_DEEP, span, message).help(help).into(), assertion: false }
}

/// Generates and tests packed states. Each thread does so through a [`Worker`] of its own.
pub struct Machine {
    shared: Arc<Shared>,
    program: Arc<Program>,
    terms: Mutex<Terms>,
    /// Before they are placed on a layout, in the order of their functions.
    roots: Vec<Term>,
    indexing: Vec<Indexing>,
    fit: Fit,
    /// Whether a snug layout would be narrower, once that has been asked.
    would_narrow: OnceLock<bool>,
}

impl Machine {
    /// `predicates` are closed state or action predicates, which workers then address by index.
    pub fn new(instance: Arc<Instance>, predicates: Vec<Expr>, options: Options) -> Result<Machine, Error> {
        let reserve = |error| Fault::new(format!("cannot reserve address space for values: {error}")).at(Span::NONE);
        let universe = Arc::new(Universe::new(instance.clone()).map_err(reserve)?);
        let mut terms = Terms::new(Operations::new(universe.clone()));
        let (mut roots, constraint) = match options.tier {
            Tier::Reference => (vec![Term::FAIL; FIRST_PREDICATE as usize + predicates.len()], Term::TRUE),
            _ => specialised(&instance, &predicates, &mut terms),
        };
        let symmetry = Symmetry::new(&predicates, options, &mut terms, &mut roots)?;
        let predicates = predicates
            .into_iter()
            .zip(roots[FIRST_PREDICATE as usize..].iter().map(|&root| terms.facts(root).reads_next()))
            .collect();

        let variables = instance.model().variables.len();
        let indexing = indexing(&terms, &roots, variables);
        let fit = if options.tight { Fit::Exact } else { Fit::Generous };
        // Redoing a step would repeat its effects, so such a model gets the layout that it cannot outgrow.
        let behaviour = &roots[..=NEXT as usize];
        let (layout, starts_slowly) =
            if options.tier == Tier::Reference || behaviour.iter().any(|&root| terms.facts(root).has_effect) {
                (Layout::raw(variables), false)
            } else {
                let sample = sample::take(&program(
                    &mut terms,
                    &[behaviour, &[constraint]].concat(),
                    Layout::raw(variables),
                    Tier::Interpreted,
                ));
                let states = &sample.states[..sample.states.len().min(if options.tight { 1 } else { usize::MAX })];
                let evidence = Evidence { operations: &terms.operations, states, indexing: &indexing, fit };
                (evidence.layout(variables, None), sample.starts_slowly)
            };
        let misfits = Mutex::default();
        let shared = Arc::new(Shared {
            universe,
            tier: options.tier,
            cache_bytes: options.cache_bytes,
            predicates,
            symmetry,
            starts_slowly,
            misfits,
        });
        let program = Arc::new(program(&mut terms, &roots, layout, options.tier));
        let mut machine =
            Machine { shared, program, terms: Mutex::new(terms), roots, indexing, fit, would_narrow: OnceLock::new() };
        machine.make_room_for_constants();
        Ok(machine)
    }

    /// The words in a packed state. Equal states have equal words, but their order depends on timing.
    pub fn width(&self) -> usize {
        self.program.layout.width
    }

    /// The words in a [`Worker::key`], if states are told apart by those and not by themselves.
    pub fn key_width(&self) -> Option<usize> {
        let model = self.shared.instance().model();
        match self.shared.symmetry {
            _ if model.search.view.is_some() => Some(1),
            Symmetry::None => None,
            Symmetry::Listed(_) => Some(model.variables.len().div_ceil(2).max(1)),
            Symmetry::Declared(_) | Symmetry::Found(_) => Some(self.width()),
        }
    }

    /// The number of permutations in the symmetry that was found; 1 if there is none.
    pub fn reduction(&self) -> u64 {
        if let Symmetry::Found(sorts) = &self.shared.symmetry { sorts.order } else { 1 }
    }

    /// Whether keys come from a symmetry that the model does not declare.
    pub fn is_reduced(&self) -> bool {
        self.shared.symmetry.is_found()
    }

    /// A worker's caches warm up, so keep it; after [`Machine::adapt`], make a new one.
    pub fn worker(&self) -> Worker {
        Worker::new(self.shared.clone(), self.program.clone())
    }

    pub fn decode(&self, state: &[u64]) -> State {
        self.program.layout.values(state, &self.terms.lock().operations)
    }

    pub fn encode(&self, values: &[Value]) -> Result<Vec<u64>, Stop> {
        let mut state = vec![0; self.width()];
        self.shared.pack(&self.program.layout, values, &mut state, &self.terms.lock().operations)?;
        Ok(state)
    }

    /// Whether [`Machine::adapt`] would pay, given the work done so far.
    #[inline]
    pub fn wants_to_adapt(&self, generated: u64) -> bool {
        generated >= SNUG_AFTER
            && self.fit == Fit::Generous
            && *self.would_narrow.get_or_init(|| self.learn(&[], Fit::Snug(0)).width < self.width())
    }

    /// Moves to a layout that also fits what was refused. Every stored state must then be migrated.
    pub fn adapt(&mut self) -> Migration {
        let old = self.program.layout.clone();
        if self.would_narrow.get() == Some(&true) {
            self.fit = Fit::Snug(0);
        }
        self.compile_anew();
        self.make_room_for_constants();
        Migration::new(old, self.program.layout.clone(), self.shared.universe.clone())
    }

    /// Why no more values can be made, once that is so.
    pub fn exhaustion(&self) -> Option<Diagnostic> {
        self.shared.universe.heap.is_full().then(|| *heap_full().diagnostic)
    }

    /// The memory that interned values take.
    pub fn bytes(&self) -> u64 {
        self.shared.universe.heap.bytes()
    }

    /// The part of that which [`Machine::page_out`] would free.
    pub fn pageable_bytes(&self) -> u64 {
        self.shared.universe.heap.pageable_bytes()
    }

    /// Moves the interned values to disk. They take memory again as they are touched, until [`Machine::release`].
    pub fn page_out(&self, disk: &dyn Disk) -> std::io::Result<()> {
        self.shared.universe.heap.page_out(disk)
    }

    pub fn release(&self) {
        self.shared.universe.heap.release();
    }

    fn learn(&self, states: &[Vec<Handle>], fit: Fit) -> Layout {
        let (operations, old) = (&self.terms.lock().operations, &*self.program.layout);
        Evidence { operations, states, indexing: &self.indexing, fit }.layout(old.shapes.len(), Some(old))
    }

    fn compile_anew(&mut self) {
        let misfits = std::mem::take(&mut *self.shared.misfits.lock());
        let mut layout = self.learn(&misfits, self.fit);
        if self.fit == Fit::Snug(0) {
            // The unused bits of the last word cost nothing, and may spare a widening.
            let mut roomier = (1..=MOST_SPARE_BITS).rev().map(|extra| self.learn(&misfits, Fit::Snug(extra)));
            layout = roomier.find(|roomier| roomier.width == layout.width).unwrap_or(layout);
        }
        self.program = Arc::new(program(self.terms.get_mut(), &self.roots, layout, self.shared.tier));
    }

    /// Constants get their codes while steps are planned, and may overflow a dictionary there.
    fn make_room_for_constants(&mut self) {
        while self.program.layout.has_overflowed() {
            self.compile_anew();
        }
    }
}

/// The roots, and those of the constraints that sampling may test.
fn specialised(instance: &Instance, predicates: &[Expr], terms: &mut Terms) -> (Vec<Term>, Term) {
    let (model, mut specialiser) = (instance.model(), Specialiser::new(instance, terms));
    let mut roots = vec![Term::FAIL; FIRST_PREDICATE as usize];
    if let Some(behaviour) = &model.behaviour {
        roots[NEXT as usize] = specialiser.action(&behaviour.next);
        roots[INITIAL as usize] = specialiser.initial(&behaviour.init);
    }
    if let Some(view) = &model.search.view {
        roots[VIEW as usize] = specialiser.function_of_states(view);
    }
    roots.extend(predicates.iter().map(|predicate| specialiser.function_of_states(predicate)));
    let mut constraints: Vec<_> =
        model.search.constraints.iter().map(|bound| specialiser.function_of_states(&bound.expr)).collect();
    constraints.retain(|&constraint| !terms.facts(constraint).has_effect && !terms.facts(constraint).reads_next());
    (roots, terms.make(Head::And, &constraints))
}

fn program(terms: &mut Terms, roots: &[Term], layout: Layout, tier: Tier) -> Program {
    let mut planner = Planner::new(terms, &layout);
    let placed = roots.iter().zip(0..).map(|(&root, function)| match function {
        INITIAL | NEXT => (planner.steps(root, function == NEXT), Role::Steps),
        _ => (planner.function_of_states(root), Role::Value),
    });
    let placed: Vec<_> = placed.collect();
    Program::new(lower(terms, &layout, &placed), Arc::new(layout), terms.operations.universe.clone(), tier)
}

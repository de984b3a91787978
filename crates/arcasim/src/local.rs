//! The state machine of one process: the local states that the data formulas can reach, and the guarded moves.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use throng_model::{Diagnostic, Span};

use crate::formula::{Atom, Formula, Time};
use crate::resolve::{Placed, System};

const STATE_LIMIT: usize = 2_000;
/// The most moves that processes choose between. A step chooses a number for each.
const CHOICE_LIMIT: usize = 2_000;
/// How many values of cells may be tried in all.
const EFFORT_LIMIT: u64 = 20_000_000;

const SAY_WHAT_STAYS: &str = "a value that is left out is free: say which values stay";

/// A value for each enumerated array.
type Cells = Vec<i64>;
/// For each target, the guards of which one must hold.
pub type Moves = BTreeMap<usize, BTreeSet<usize>>;
type Result<T> = std::result::Result<T, Box<Diagnostic>>;

/// What a case asks of the integers. It has no arrays.
pub struct Guard {
    pub case: usize,
    pub formula: Formula,
}

pub struct LocalState {
    /// Several if states were merged.
    pub members: Vec<Cells>,
    /// When a process may start here.
    pub initial: Formula,
    /// Which counters count it.
    pub counted: Vec<bool>,
    pub moves: Moves,
}

pub struct Machine {
    pub states: Vec<LocalState>,
    pub guards: Vec<Guard>,
}

/// The conjuncts of a formula, by what they mention.
struct Parts {
    data: Formula,
    mixed: Formula,
    arithmetic: Formula,
    span: Span,
}

impl Parts {
    fn of((formula, span): &Placed) -> Parts {
        let kind = |part: &Formula| (part.mentions(&Atom::is_cell), part.mentions(&|atom| !atom.is_cell()));
        Parts {
            data: formula.keeping(|part| kind(part) == (true, false)),
            mixed: formula.keeping(|part| kind(part) == (true, true)),
            arithmetic: formula.keeping(|part| !kind(part).0),
            span: *span,
        }
    }
}

fn cells_at<'a>(now: &'a [i64], next: &'a [i64]) -> impl Fn(Atom) -> Option<i64> + 'a {
    move |atom| match atom {
        Atom::Cell(array, Time::Now) => now.get(array).copied(),
        Atom::Cell(array, Time::Next) => next.get(array).copied(),
        _ => None,
    }
}

fn too_large(span: Span, what: &str) -> Box<Diagnostic> {
    Diagnostic::error("too-large", span, what).into()
}

struct Builder<'a> {
    system: &'a System,
    machine: Machine,
    numbers: HashMap<Cells, usize>,
    /// By case and by what remains of its mixed formulas; `None` if the guard never holds.
    guards: HashMap<(usize, Formula), Option<usize>>,
    effort: u64,
}

impl Machine {
    pub fn new(system: &System, merge: bool) -> Result<Machine> {
        let machine = Machine { states: Vec::new(), guards: Vec::new() };
        let mut builder = Builder { system, machine, numbers: HashMap::new(), guards: HashMap::new(), effort: 0 };
        builder.start()?;
        let cases: Vec<_> = system.cases.iter().map(Parts::of).collect();
        let mut source = 0;
        while source < builder.machine.states.len() {
            for (case, parts) in cases.iter().enumerate() {
                builder.follow(source, case, parts)?;
            }
            source += 1;
        }
        let machine = if merge { builder.machine.merged() } else { builder.machine };
        let distinct: BTreeSet<&Moves> = machine.states.iter().map(|state| &state.moves).collect();
        if distinct.iter().map(|moves| moves.len()).filter(|&count| count > 1).sum::<usize>() > CHOICE_LIMIT {
            let message =
                format!("the cases leave too many moves between local states open: the limit is {CHOICE_LIMIT}");
            return Err(Diagnostic::error("too-large", cases[0].span, message).help(SAY_WHAT_STAYS).into());
        }
        Ok(machine)
    }

    /// The coarsest machine in which merged states are counted alike and move alike.
    fn merged(self) -> Machine {
        let (mut class, mut count) = (vec![0; self.states.len()], 0);
        let moves_by_class = |state: &LocalState, class: &[usize]| {
            let mut moves = Moves::new();
            state.moves.iter().for_each(|(&target, guards)| moves.entry(class[target]).or_default().extend(guards));
            moves
        };
        loop {
            let mut numbers = HashMap::new();
            let number = |state| {
                let (state, next): (&LocalState, _) = (state, numbers.len());
                *numbers.entry((&state.counted, moves_by_class(state, &class))).or_insert(next)
            };
            class = self.states.iter().map(number).collect();
            if std::mem::replace(&mut count, numbers.len()) == numbers.len() {
                break;
            }
        }
        let mut states: Vec<LocalState> = Vec::new();
        for (state, &number) in self.states.into_iter().zip(&class) {
            match states.get_mut(number) {
                Some(first) => {
                    first.members.extend(state.members);
                    first.initial = Formula::any([first.initial.clone(), state.initial]);
                }
                None => states.push(LocalState { moves: moves_by_class(&state, &class), ..state }),
            }
        }
        Machine { states, guards: self.guards }
    }
}

impl Builder<'_> {
    fn start(&mut self) -> Result<()> {
        let parts = Parts::of(&self.system.initial);
        for cells in self.solutions(parts.span, |cells| parts.data.truth(&cells_at(cells, &[])))? {
            let condition = remainder(&parts, &cells, &[])?;
            if condition != Formula::FALSE {
                let state = self.number(cells, parts.span)?;
                self.machine.states[state].initial = condition;
            }
        }
        Ok(())
    }

    fn follow(&mut self, source: usize, case: usize, parts: &Parts) -> Result<()> {
        let now = self.machine.states[source].members[0].clone();
        for next in self.solutions(parts.span, |next| parts.data.truth(&cells_at(&now, next)))? {
            if let Some(guard) = self.guard(case, parts, remainder(parts, &now, &next)?)? {
                let target = self.number(next, parts.span)?;
                self.machine.states[source].moves.entry(target).or_default().insert(guard);
            }
        }
        Ok(())
    }

    fn guard(&mut self, case: usize, parts: &Parts, remainder: Formula) -> Result<Option<usize>> {
        let key = (case, remainder);
        if let Some(&known) = self.guards.get(&key) {
            return Ok(known);
        }
        let formula = Formula::all([parts.arithmetic.clone(), key.1.clone()]).without_arrays();
        let formula = formula.ok_or_else(|| too_large(parts.span, "this case is too large to eliminate its arrays"))?;
        let number = (formula != Formula::FALSE).then(|| {
            self.machine.guards.push(Guard { case, formula });
            self.machine.guards.len() - 1
        });
        self.guards.insert(key, number);
        Ok(number)
    }

    fn number(&mut self, cells: Cells, span: Span) -> Result<usize> {
        let states = &mut self.machine.states;
        let number = *self.numbers.entry(cells.clone()).or_insert(states.len());
        if number == STATE_LIMIT {
            return Err(too_many_states(span));
        }
        if number == states.len() {
            let counts = |(_, formula): &(_, Formula)| formula.truth(&cells_at(&cells, &[])) == Some(true);
            let counted = self.system.counters.iter().map(counts).collect();
            states.push(LocalState { members: vec![cells], initial: Formula::FALSE, counted, moves: Moves::new() });
        }
        Ok(number)
    }

    /// All values of the cells for which `truth`, which also judges a prefix of them, is true.
    fn solutions(&mut self, span: Span, truth: impl Fn(&[i64]) -> Option<bool>) -> Result<Vec<Cells>> {
        let sizes: Vec<_> = self.system.arrays.iter().map(|array| array.1).collect();
        let (mut found, mut prefix) = (Vec::new(), Vec::new());
        loop {
            self.effort += 1;
            if self.effort > EFFORT_LIMIT || found.len() > STATE_LIMIT {
                return Err(too_many_states(span));
            }
            match truth(&prefix) {
                Some(false) => {}
                _ if prefix.len() < sizes.len() => {
                    prefix.push(0);
                    continue;
                }
                _ => found.push(prefix.clone()),
            }
            while prefix.last().is_some_and(|last| last + 1 == sizes[prefix.len() - 1]) {
                prefix.pop();
            }
            match prefix.last_mut() {
                Some(last) => *last += 1,
                None => return Ok(found),
            }
        }
    }
}

fn remainder(parts: &Parts, now: &[i64], next: &[i64]) -> Result<Formula> {
    parts.mixed.given(&cells_at(now, next)).ok_or_else(|| too_large(parts.span, "these numbers are too large"))
}

fn too_many_states(span: Span) -> Box<Diagnostic> {
    let message = format!("the enumerated arrays have too many combinations of values: the limit is {STATE_LIMIT}");
    Diagnostic::error("too-large", span, message).help(SAY_WHAT_STAYS).into()
}

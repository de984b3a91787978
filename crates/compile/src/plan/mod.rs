//! Places terms on a layout: variables become slots, and actions become steps that store into slots.

mod assign;
mod count;
mod indexing;
mod sequence;

use hashbrown::HashMap;
pub use indexing::indexing;

use crate::layout::{Layout, Shape, cell_starts};
use crate::terms::{Head, Local, Loop, Operands, Side, Term, Terms};
use crate::values::Primitive;
use throng_model::Op;

/// What the variables stand for at one point of a step.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Frame {
    current: Vec<Term>,
    /// Absent until assigned.
    next: Vec<Option<Term>>,
    stage: u16,
    /// Whether assignments go into the successor.
    stores: bool,
    /// Whether the result is the truth of "there is a step", and not the steps.
    tests: bool,
}

impl Frame {
    fn variable(&self, variable: usize, side: Side) -> Term {
        if side == Side::Current { self.current[variable] } else { self.next[variable].unwrap_or(Term::FAIL) }
    }
}

pub struct Planner<'a> {
    terms: &'a mut Terms,
    layout: &'a Layout,
    /// By a term and what its variables stand for.
    placed: HashMap<(Term, Operands), Term>,
    sequencer: sequence::Sequencer,
}

impl<'a> Planner<'a> {
    pub fn new(terms: &'a mut Terms, layout: &'a Layout) -> Self {
        Planner { terms, layout, placed: HashMap::new(), sequencer: sequence::Sequencer::default() }
    }

    pub fn steps(&mut self, action: Term, has_current_state: bool) -> Term {
        let variables = self.layout.shapes.len();
        let current = if has_current_state { self.packed(Side::Current) } else { vec![Term::FAIL; variables] };
        self.sequence(action, Frame { current, next: vec![None; variables], stage: 0, stores: true, tests: false })
    }

    /// A term over one or two packed states.
    pub fn function_of_states(&mut self, term: Term) -> Term {
        let next = self.packed(Side::Next).into_iter().map(Some).collect();
        let frame = Frame { current: self.packed(Side::Current), next, stage: 0, stores: false, tests: true };
        self.place(term, &frame)
    }

    fn packed(&mut self, side: Side) -> Vec<Term> {
        let layout = self.layout;
        layout.shapes.iter().zip(&layout.starts).map(|(shape, &start)| self.slots(shape, start, side)).collect()
    }

    fn slots(&mut self, shape: &Shape, start: u32, side: Side) -> Term {
        let Shape::Split { domain, cells } = shape else { return self.terms.make(Head::Slot(side, start), &[]) };
        let cells: Operands = cell_starts(cells, start).map(|(cell, start)| self.slots(cell, start, side)).collect();
        self.terms.primitive(Primitive::Table(*domain), &cells)
    }

    /// The term's value, with the frame's terms for its variables. An action's parts become plain tests.
    fn place(&mut self, term: Term, frame: &Frame) -> Term {
        match self.terms.head(term) {
            Head::Local(Local::Variable(variable, side)) => return frame.variable(variable.index(), side),
            Head::Local(_) | Head::Constant(_) | Head::Fail => return term,
            _ => {}
        }
        let variables = self.terms.facts(term).locals.iter().filter_map(|local| match *local {
            Local::Variable(variable, side) => Some(frame.variable(variable.index(), side)),
            _ => None,
        });
        let key = (term, variables.collect());
        if let Some(&placed) = self.placed.get(&key) {
            return placed;
        }
        let placed = crate::with_stack(|| self.place_anew(term, frame));
        self.placed.insert(key, placed);
        placed
    }

    fn place_anew(&mut self, term: Term, frame: &Frame) -> Term {
        let (head, mut operands) = self.terms.parts(term);
        let head = match head {
            Head::Enabled(side) => {
                let current = (0..frame.current.len()).map(|variable| frame.variable(variable, side)).collect();
                let (next, stage) = (vec![None; frame.next.len()], self.next_stage(frame));
                return self.sequence(operands[0], Frame { current, next, stage, stores: false, tests: true });
            }
            Head::Compose => {
                let stage = self.next_stage(frame);
                return self.sequence(term, Frame { stage, stores: false, tests: true, ..frame.clone() });
            }
            Head::Mark(_) => return self.place(operands[0], frame),
            Head::Branch => Head::Or,
            Head::Loop(Loop::Pick, local) => Head::Loop(Loop::Exists, local),
            Head::Loop(Loop::Each, local) => Head::Loop(Loop::Forall, local),
            Head::Assign => Head::Primitive(Primitive::Op(Op::Equal)),
            Head::AssignFrom => Head::Primitive(Primitive::Op(Op::In)),
            other => other,
        };
        operands.iter_mut().for_each(|operand| *operand = self.place(*operand, frame));
        self.terms.make(head, &operands)
    }

    /// A stage whose names are not in use in the frame.
    fn next_stage(&self, frame: &Frame) -> u16 {
        let locals =
            frame.current.iter().chain(frame.next.iter().flatten()).flat_map(|&term| &self.terms.facts(term).locals);
        let stages =
            locals.filter_map(|local| if let Local::Assigned { stage, .. } = local { Some(*stage) } else { None });
        stages.fold(frame.stage, u16::max) + 1
    }
}

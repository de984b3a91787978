//! Places terms on a layout: variables become slots, and actions become steps that store into slots.

mod assign;
mod count;
mod frame;
mod indexing;
mod sequence;

use hashbrown::HashMap;
pub use indexing::indexing;

use self::frame::{Frame, Values};
use crate::bits::Bits;
use crate::layout::{Layout, Shape, cell_starts};
use crate::terms::{Head, Local, Loop, Operands, Side, Term, Terms};
use crate::values::Primitive;
use throng_model::{Op, VariableId};

pub struct Planner<'a> {
    terms: &'a mut Terms,
    layout: &'a Layout,
    variables: Bits,
    /// By side and variable: the terms that read a packed state.
    packed: [Vec<Term>; 2],
    /// By a term and what its variables stand for.
    placed: HashMap<(Term, Operands), Term>,
    sequencer: sequence::Sequencer,
}

impl<'a> Planner<'a> {
    pub fn new(terms: &'a mut Terms, layout: &'a Layout) -> Self {
        let variables = (0..layout.shapes.len() as u32).collect();
        let (packed, placed, sequencer) = Default::default();
        let mut planner = Planner { terms, layout, variables, packed, placed, sequencer };
        planner.packed = [Side::Current, Side::Next]
            .map(|side| layout.variables().map(|(shape, start)| planner.slots(shape, start, side)).collect());
        planner
    }

    pub fn steps(&mut self, action: Term, has_current_state: bool) -> Term {
        let current = (!has_current_state).then(Values::default);
        self.sequence(action, Frame { stores: true, ..self.start_from(current) })
    }

    /// A term over one or two packed states.
    pub fn function_of_states(&mut self, term: Term) -> Term {
        let mut next = Values::default();
        for variable in self.next_variables(term) {
            next.add(variable, self.packed[Side::Next as usize][variable as usize]);
        }
        self.place(term, &Frame { next, tests: true, ..Frame::default() })
    }

    /// The frame in which no variable is assigned.
    fn start_from(&self, current: Option<Values>) -> Frame {
        Frame { current, unassigned: self.variables.clone(), ..Frame::default() }
    }

    fn variable(&self, variable: VariableId, side: Side, frame: &Frame) -> Term {
        match (side, &frame.current) {
            (Side::Current, None) => self.packed[side as usize][variable.index()],
            (Side::Current, Some(current)) => current.get(variable.0),
            (Side::Next, _) => frame.next.get(variable.0),
        }
    }

    fn slots(&mut self, shape: &Shape, start: u32, side: Side) -> Term {
        let Shape::Split { domain, cells } = shape else { return self.terms.make(Head::Slot(side, start), &[]) };
        let cells: Operands = cell_starts(cells, start).map(|(cell, start)| self.slots(cell, start, side)).collect();
        self.terms.primitive(Primitive::Table(*domain), &cells)
    }

    /// The term's value, with the frame's terms for its variables. An action's parts become plain tests.
    fn place(&mut self, term: Term, frame: &Frame) -> Term {
        match self.terms.head(term) {
            Head::Local(Local::Variable(variable, side)) => return self.variable(variable, side, frame),
            Head::Local(_) | Head::Constant(_) | Head::Fail => return term,
            _ => {}
        }
        let variables = self.terms.facts(term).locals.iter().filter_map(|local| match *local {
            Local::Variable(variable, side) => Some(self.variable(variable, side, frame)),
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
                let current = if side == Side::Current { frame.current.clone() } else { Some(frame.next.clone()) };
                let stage = self.next_stage(frame);
                return self.sequence(operands[0], Frame { stage, tests: true, ..self.start_from(current) });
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
        let locals = frame
            .current
            .iter()
            .chain([&frame.next])
            .flat_map(Values::terms)
            .flat_map(|term| &self.terms.facts(term).locals);
        let stages =
            locals.filter_map(|local| if let Local::Assigned { stage, .. } = local { Some(*stage) } else { None });
        stages.fold(frame.stage, u16::max) + 1
    }
}

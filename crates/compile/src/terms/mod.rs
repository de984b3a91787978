//! Terms: what is left of a model's expressions once they are specialised to an instance.
//!
//! Equal terms are one term. No rewriting here drops a part that can fail, so a term fails wherever its source does.

mod facts;
mod head;
mod membership;
mod simplify;

use hashbrown::HashMap;
use smallvec::SmallVec;
use throng_model::Op;

pub use facts::{Facts, SlotSet};
pub use head::{Head, Local, Loop, Side};

use crate::values::{Handle, Operations, Primitive};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Term(u32);

pub type Operands = SmallVec<[Term; 4]>;

impl Term {
    pub const FAIL: Term = Term(0);
    pub const FALSE: Term = Term(1);
    pub const TRUE: Term = Term(2);
    pub const STOP: Term = Term(3);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A recursive operator. All that its body reads is among its parameters.
#[derive(Clone)]
pub struct Recursion {
    pub parameters: Vec<Local>,
    pub body: Term,
}

pub struct Terms {
    pub operations: Operations,
    pub recursions: Vec<Recursion>,
    nodes: Vec<(Head, Operands, Facts)>,
    known: HashMap<(Head, Operands), Term>,
}

impl Terms {
    pub fn new(operations: Operations) -> Terms {
        let mut terms = Terms { operations, recursions: Vec::new(), nodes: Vec::new(), known: HashMap::new() };
        for head in [Head::Fail, Head::Constant(Handle::FALSE), Head::Constant(Handle::TRUE), Head::Stop] {
            terms.add(head, &[]);
        }
        terms
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn head(&self, term: Term) -> Head {
        self.nodes[term.index()].0
    }

    pub fn operands(&self, term: Term) -> &[Term] {
        &self.nodes[term.index()].1
    }

    /// The head and a copy of the operands, for callers that go on to make terms.
    pub fn parts(&self, term: Term) -> (Head, Operands) {
        (self.head(term), Operands::from_slice(self.operands(term)))
    }

    pub fn facts(&self, term: Term) -> &Facts {
        &self.nodes[term.index()].2
    }

    /// The term as it stands, with no simplification.
    fn add(&mut self, head: Head, operands: &[Term]) -> Term {
        let key = (head, Operands::from_slice(operands));
        if let Some(&term) = self.known.get(&key) {
            return term;
        }
        let term = Term(self.nodes.len() as u32);
        self.nodes.push((head, key.1.clone(), self.deduce(head, operands)));
        self.known.insert(key, term);
        term
    }

    pub fn constant(&mut self, value: Handle) -> Term {
        self.add(Head::Constant(value), &[])
    }

    pub fn as_constant(&self, term: Term) -> Option<Handle> {
        if let Head::Constant(value) = self.head(term) { Some(value) } else { None }
    }

    pub fn local(&mut self, local: Local) -> Term {
        self.add(Head::Local(local), &[])
    }

    pub fn op(&mut self, op: Op, operands: &[Term]) -> Term {
        self.primitive(Primitive::Op(op), operands)
    }

    pub fn primitive(&mut self, primitive: Primitive, operands: &[Term]) -> Term {
        self.make(Head::Primitive(primitive), operands)
    }

    pub fn tuple(&mut self, items: &[Term]) -> Term {
        self.operations
            .indices(items.len())
            .map_or(Term::FAIL, |domain| self.primitive(Primitive::Table(domain), items))
    }

    pub fn settled(&mut self, term: Term) -> Term {
        self.primitive(Primitive::Settle, &[term])
    }

    /// `result`, once `first` have been evaluated for their faults.
    pub fn after(&mut self, first: &[Term], result: Term) -> Term {
        self.make(Head::After, &first.iter().copied().chain([result]).collect::<Operands>())
    }

    /// The domain and values of a function that is spelt out.
    pub fn cells(&mut self, term: Term) -> Option<(Handle, Operands)> {
        match self.parts(term) {
            (Head::Primitive(Primitive::Table(domain)), cells) => Some((domain, cells)),
            (Head::Constant(function), _) => {
                let (domain, values) = self.operations.pairs(function)?;
                Some((domain, Vec::from(values).into_iter().map(|value| self.constant(value)).collect()))
            }
            _ => None,
        }
    }

    /// A name that is free in none of these terms.
    pub fn fresh(&self, terms: &[Term]) -> Local {
        let locals = terms.iter().flat_map(|&term| &self.facts(term).locals);
        Local::Bound(
            locals
                .filter_map(|local| if let Local::Bound(level) = local { Some(level + 1) } else { None })
                .max()
                .unwrap_or(0),
        )
    }

    /// Visits each term that the roots contain, once. It enters recursive operators if asked to.
    pub fn visit(&self, roots: &[Term], into_recursions: bool, mut visit: impl FnMut(Term)) {
        let (mut seen, mut pending) = (vec![false; self.len()], roots.to_vec());
        while let Some(term) = pending.pop() {
            if !std::mem::replace(&mut seen[term.index()], true) {
                visit(term);
                pending.extend(self.operands(term));
                if let (Head::Recur { recursion, .. }, true) = (self.head(term), into_recursions) {
                    pending.push(self.recursions[recursion as usize].body);
                }
            }
        }
    }
}

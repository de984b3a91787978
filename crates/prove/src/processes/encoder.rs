//! Ground formulas as clauses for CaDiCaL.
//!
//! A member of an enumeration has a literal of its own. A value that is only compared is a number in binary, wide
//! enough for every cell to differ. A comparison with arithmetic is a proposition that only Z3 understands.

use std::rc::Rc;

use hashbrown::HashMap;
use throng_model::Rational64;

use super::ground::{Ground, Size};
use crate::logic::{Node, Sort, Term};
use crate::sat::{FALSE, Lit, Sat, TRUE};

pub struct Encoder {
    pub sat: Sat,
    slots: usize,
    width: usize,
    truths: HashMap<Term, Lit>,
    vectors: HashMap<Term, Rc<[Lit]>>,
    /// For each term, the numerals that it is compared with.
    bounds: HashMap<Term, Vec<Bound>>,
}

/// A proposition that is true exactly when a term lies on these sides of a numeral: below, at, above.
struct Bound {
    literal: Lit,
    numeral: Rational64,
    sides: [bool; 3],
}

fn constant(truth: bool) -> Lit {
    if truth { TRUE } else { FALSE }
}

impl Encoder {
    pub fn new(ground: &mut Ground, size: Size) -> Encoder {
        let (slots, protocol) = (size.slots(), ground.protocol);
        let cells = ground.cells(slots).into_iter().map(|cell| ground.logic.sort(cell));
        let coded = cells.filter(|sort| !matches!(sort, Sort::Bool | Sort::Enum(_))).count();
        let choices = protocol.transitions.iter().map(|transition| transition.free.len()).max().unwrap_or(0);
        let values = coded + choices + slots + protocol.numerals.len();
        let (truths, vectors, bounds) = Default::default();
        let width = values.max(2).next_power_of_two().ilog2() as usize;
        let mut encoder = Encoder { sat: Sat::default(), slots, width, truths, vectors, bounds };
        if ground.is_ordered() {
            encoder.order_slots(ground);
        }
        encoder
    }

    /// Lets the slots lie in any order.
    fn order_slots(&mut self, ground: &mut Ground) {
        let slots = ground.slots[..self.slots].to_vec();
        for &slot in &slots {
            let bits = (0..self.width).map(|_| self.sat.fresh()).collect();
            self.vectors.insert(slot, bits);
        }
        let mut less = |encoder: &mut Encoder, a, b| {
            let atom = ground.logic.less(a, b);
            encoder.truth(ground, atom)
        };
        for (&a, &b) in slots.iter().flat_map(|a| slots.iter().map(move |b| (a, b))).filter(|(a, b)| a != b) {
            let (up, down) = (less(self, a, b), less(self, b, a));
            self.sat.clause([up, down]);
            self.sat.clause([-up, -down]);
            for &c in slots.iter().filter(|&&c| c != a && c != b) {
                let clause = [-up, -less(self, b, c), less(self, a, c)];
                self.sat.clause(clause);
            }
        }
    }

    pub fn truth(&mut self, ground: &Ground, formula: Term) -> Lit {
        if let Some(&known) = self.truths.get(&formula) {
            return known;
        }
        let logic = &ground.logic;
        let literal = match &logic[formula] {
            &Node::Bool(truth) => constant(truth),
            &Node::Not(inner) => -self.truth(ground, inner),
            node @ (Node::And(_) | Node::Or(_) | Node::Ite(_)) => {
                let parts: Vec<Lit> = node.children().iter().map(|&part| self.truth(ground, part)).collect();
                match node {
                    Node::And(_) => self.sat.and(parts),
                    Node::Or(_) => self.sat.or(parts),
                    _ => self.sat.ite(parts[0], parts[1], parts[2]),
                }
            }
            &Node::Equal([a, b]) | &Node::Less([a, b]) => {
                self.compare(ground, a, b, matches!(logic[formula], Node::Less(_)))
            }
            _ => self.sat.fresh(),
        };
        self.truths.insert(formula, literal);
        literal
    }

    fn compare(&mut self, ground: &Ground, a: Term, b: Term, less: bool) -> Lit {
        let sort = ground.logic.sort(a);
        if ground.protocol.arithmetic && matches!(sort, Sort::Int | Sort::Real) {
            return self.proposition(ground, a, b, less);
        }
        let (a, b) = (self.vector(ground, a), self.vector(ground, b));
        let pairs = a.iter().copied().zip(b.iter().copied());
        if let Sort::Enum(_) = sort {
            if let Some((a, b)) = pairs.clone().find(|&(a, b)| a == TRUE || b == TRUE) {
                return self.sat.and([a, b]);
            }
            let equal = self.sat.fresh();
            for (a, b) in pairs {
                [[-equal, -a, b], [-equal, a, -b], [equal, -a, -b]]
                    .into_iter()
                    .for_each(|clause| self.sat.clause(clause));
            }
            equal
        } else if less {
            pairs.fold(FALSE, |lower_bits, (a, b)| {
                let same = self.sat.iff(a, b);
                self.sat.ite(same, lower_bits, b)
            })
        } else {
            let same = Vec::from_iter(pairs.map(|(a, b)| self.sat.iff(a, b)));
            self.sat.and(same)
        }
    }

    /// A new proposition, tied to those that compare the same term with a numeral.
    fn proposition(&mut self, ground: &Ground, a: Term, b: Term, less: bool) -> Lit {
        let literal = self.sat.fresh();
        let (term, numeral, sides) = match (ground.logic.as_number(a), ground.logic.as_number(b)) {
            (_, Some(numeral)) => (a, numeral, [less, !less, false]),
            (Some(numeral), _) => (b, numeral, [false, !less, less]),
            _ => return literal,
        };
        let (new, known) = (Bound { literal, numeral, sides }, self.bounds.entry(term).or_default());
        for old in known.iter() {
            let (low, high) = if old.numeral <= new.numeral { (old, &new) } else { (&new, old) };
            let places: &[_] = if low.numeral == high.numeral {
                &[(0, 0), (1, 1), (2, 2)]
            } else {
                &[(0, 0), (1, 0), (2, 0), (2, 1), (2, 2)]
            };
            for (x, y) in [(false, false), (false, true), (true, false), (true, true)] {
                if !places.iter().any(|&(at_low, at_high)| low.sides[at_low] == x && high.sides[at_high] == y) {
                    self.sat.clause([-constant(x) * low.literal, -constant(y) * high.literal]);
                }
            }
        }
        known.push(new);
        literal
    }

    fn vector(&mut self, ground: &Ground, term: Term) -> Rc<[Lit]> {
        if let Some(known) = self.vectors.get(&term) {
            return known.clone();
        }
        let logic = &ground.logic;
        let binary = |code: usize| (0..self.width).map(|bit| constant(code >> bit & 1 == 1)).collect();
        let vector: Rc<[Lit]> = match (&logic[term], logic.sort(term)) {
            (_, Sort::Bool) => [self.truth(ground, term)].into(),
            (&Node::Element(_, member), Sort::Enum(id)) => {
                (0..logic[id].members.len()).map(|at| constant(at == member as usize)).collect()
            }
            (_, Sort::Enum(id)) => self.sat.one_of(logic[id].members.len()).into(),
            (&Node::Element(_, slot), _) => binary(slot as usize),
            _ if let Some(code) = ground.protocol.numerals.iter().position(|&numeral| numeral == term) => binary(code),
            _ => (0..self.width).map(|_| self.sat.fresh()).collect(),
        };
        self.vectors.insert(term, vector.clone());
        vector
    }

    /// The value of a cell, slot or proposition in the model just found.
    pub fn value(&mut self, ground: &Ground, leaf: Term) -> Rational64 {
        let sort = ground.logic.sort(leaf);
        if sort == Sort::Bool {
            return i64::from(self.truths.get(&leaf).is_some_and(|&literal| self.sat.value(literal))).into();
        }
        let Some(vector) = self.vectors.get(&leaf) else { return (ground.slot_of(leaf).unwrap_or(0) as i64).into() };
        let set = (0..vector.len()).filter(|&at| self.sat.value(vector[at]));
        let code: usize = if let Sort::Enum(_) = sort { set.sum() } else { set.map(|bit| 1 << bit).sum() };
        if !matches!(sort, Sort::Int | Sort::Real) {
            return (code as i64).into();
        }
        // The other codes stand for different numbers that are not numerals.
        let numeral = |&term: &Term| ground.logic.as_number(term).filter(|_| ground.logic.sort(term) == sort);
        let numerals = &ground.protocol.numerals;
        let mut unused =
            (0..).map(Rational64::from).filter(|&number| numerals.iter().all(|n| numeral(n) != Some(number)));
        numerals.get(code).and_then(numeral).or_else(|| unused.nth(code)).unwrap_or_default()
    }
}

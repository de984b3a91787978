//! Terms and steps of a typed system as circuits.

use std::rc::Rc;

use hashbrown::HashMap;
use smallvec::SmallVec;
use throng_model::Control;

use super::circuit::{Circuit, Wire};
use super::universe::HEADROOM;
use super::{Universe, World};
use crate::logic::{Logic, Node, Sort, Symbol, Term, Var};
use crate::sat::{FALSE, Lit, TRUE};
use crate::untyped::problem::Rules;
use crate::untyped::terms::plus;
use crate::{Stop, Transition};

type Table = Rc<[Wire]>;

/// One state, with the inputs of one step from it.
#[derive(Clone, Copy)]
pub struct Frame(usize);

#[derive(Default)]
struct Tables {
    of: HashMap<Symbol, Table>,
    wires: HashMap<(Term, SmallVec<[i64; 3]>), Wire>,
}

#[derive(Clone)]
pub struct Step {
    /// The state before, the inputs, and the state after under its next-state symbols.
    pub both: Frame,
    pub after: Frame,
    /// The number of the transition, from 1; 0 if there is no step.
    pub choice: Wire,
    pub taken: Lit,
    pub changes: Lit,
    /// The integers of the next state lie in the window.
    pub fits: Lit,
}

pub struct Ground {
    pub circuit: Circuit,
    pub universe: Rc<Universe>,
    state: Vec<Symbol>,
    rigid: HashMap<Symbol, Table>,
    frames: Vec<Tables>,
    bound: Vec<(Var, i64)>,
}

impl Ground {
    /// An instance whose parameters satisfy the axioms.
    pub fn new(logic: &mut Logic, rules: &Rules, universe: Rc<Universe>) -> Ground {
        let (circuit, rigid, frames, bound) = Default::default();
        let mut ground = Ground { circuit, universe, state: rules.state.clone(), rigid, frames, bound };
        for &symbol in &rules.rigid {
            let mut values = ground.universe.values(logic, logic[symbol].result);
            if symbol == rules.finite {
                values = 1..=1;
            } else if rules.domains.iter().any(|domain| domain.filler == symbol) {
                values = 0..=0;
            } else if logic[symbol].result == Sort::Int {
                values = *values.start()..=values.end() - HEADROOM;
            }
            let cells = (0..ground.universe.cells(logic, symbol)).map(|_| ground.circuit.fresh(values.clone()));
            ground.rigid.insert(symbol, cells.collect());
        }
        let mut axioms = rules.axioms.clone();
        for domain in &rules.domains {
            axioms.extend([domain.size_axiom(logic), domain.numbering_axiom(logic)]);
            let Some(numbering) = domain.numbering else { continue };
            let first = numbering.bounds.map_or_else(|| logic.int(1), |(low, _)| low);
            for place in ground.universe.values(logic, domain.sort) {
                let member = logic.element(domain.sort, place as u32);
                let (number, wanted) = (logic.apply(numbering.number, &[member]), plus(logic, first, place));
                axioms.push(logic.equal(number, wanted));
            }
        }
        let frame = ground.frame();
        for axiom in axioms {
            let holds = ground.literal(logic, frame, axiom);
            ground.circuit.sat.clause([holds]);
        }
        ground
    }

    pub fn solve(&mut self, assumptions: &[Lit], control: &Control) -> Result<bool, Stop> {
        self.circuit.sat.solve(assumptions, control)
    }

    /// Any state.
    pub fn frame(&mut self) -> Frame {
        self.frames.push(Tables::default());
        Frame(self.frames.len() - 1)
    }

    pub fn table(&mut self, logic: &Logic, frame: Frame, symbol: Symbol) -> Table {
        if let Some(table) = self.rigid.get(&symbol) {
            return table.clone();
        }
        let fresh = || {
            let values = self.universe.values(logic, logic[symbol].result);
            (0..self.universe.cells(logic, symbol)).map(|_| self.circuit.fresh(values.clone())).collect()
        };
        self.frames[frame.0].of.entry(symbol).or_insert_with(fresh).clone()
    }

    /// The wires of a world's cells.
    pub fn cells(&mut self, logic: &Logic, frame: Frame) -> Vec<Wire> {
        self.universe.clone().symbols.iter().flat_map(|&symbol| self.table(logic, frame, symbol).to_vec()).collect()
    }

    /// The frame's state in the model just found. Its `cells` must have been built before.
    pub fn world(&mut self, logic: &Logic, frame: Frame) -> World {
        let cells = self.cells(logic, frame).iter().map(|wire| self.circuit.value(wire)).collect();
        World { universe: self.universe.clone(), cells }
    }

    /// The literals that together say that the frame holds this world.
    pub fn pin(&mut self, logic: &Logic, frame: Frame, world: &World) -> Vec<Lit> {
        pinned(&self.cells(logic, frame), world)
    }

    /// The first of those, which are about the rigid symbols.
    pub fn pin_parameters(&self, world: &World) -> Vec<Lit> {
        let tables = self.universe.symbols.iter().filter_map(|symbol| self.rigid.get(symbol));
        pinned(&Vec::from_iter(tables.flat_map(|table| table.to_vec())), world)
    }

    /// Rules out the values that the model just found gives the symbols.
    pub fn block(&mut self, logic: &Logic, frame: Frame, symbols: &[Symbol]) {
        let wires = Vec::from_iter(symbols.iter().flat_map(|&symbol| self.table(logic, frame, symbol).to_vec()));
        let same = |wire: &Wire| {
            let value = self.circuit.value(wire);
            wire.within(&(value..=value))
        };
        let differs = Vec::from_iter(wires.iter().flat_map(same).map(|literal| -literal));
        self.circuit.sat.clause(differs);
    }

    /// One of the transitions, or none.
    pub fn step(&mut self, logic: &Logic, from: Frame, transitions: &[Transition]) -> Step {
        let (both, after, state) = (self.frame(), self.frame(), self.state.clone());
        for &symbol in &state {
            let table = self.table(logic, from, symbol);
            self.frames[both.0].of.insert(symbol, table);
        }
        let choice = self.circuit.fresh(0..=transitions.len() as i64);
        let chosen = Vec::from_iter((1..=transitions.len() as i64).map(|number| self.circuit.is(&choice, number)));
        for (transition, &chosen) in transitions.iter().zip(&chosen) {
            let guard = self.literal(logic, both, transition.guard);
            self.circuit.sat.clause([-chosen, guard]);
        }
        let (mut same, mut fits) = (Vec::new(), Vec::new());
        for &symbol in &state {
            let old = self.table(logic, both, symbol);
            let (mut new, points) = (old.to_vec(), self.universe.points(logic, logic[symbol].arguments.clone()));
            for (transition, &chosen) in transitions.iter().zip(&chosen) {
                let Some(update) = transition.updates.iter().find(|update| update.symbol == symbol) else { continue };
                for (cell, point) in new.iter_mut().zip(&points) {
                    let value = self.at(logic, both, update.value, &update.indices, point);
                    *cell = self.circuit.select(chosen, &value, cell);
                }
            }
            same.extend(old.iter().zip(&new).map(|(old, new)| self.circuit.equal(old, new)));
            if logic[symbol].result == Sort::Int {
                fits.extend(new.iter().flat_map(|cell| cell.within(&self.universe.window)));
            }
            let new = Table::from(new);
            self.frames[both.0].of.insert(logic.next_symbol(symbol), new.clone());
            self.frames[after.0].of.insert(symbol, new);
        }
        Step {
            both,
            after,
            taken: choice.truth(),
            choice,
            changes: -self.circuit.and(same),
            fits: self.circuit.and(fits),
        }
    }

    /// A step into an initial state, from a state that does not matter.
    pub fn start(&mut self, logic: &Logic, rules: &Rules) -> Step {
        let nowhere = self.frame();
        for &symbol in &rules.state {
            let table = vec![Wire::Known(0); self.universe.cells(logic, symbol)];
            self.frames[nowhere.0].of.insert(symbol, table.into());
        }
        self.step(logic, nowhere, &rules.init)
    }

    /// Drops the values outside the window, which the frame's integers are known not to take.
    pub fn narrow(&mut self, logic: &Logic, frame: Frame) {
        let window = self.universe.window.clone();
        for (_, table) in self.frames[frame.0].of.iter_mut().filter(|(symbol, _)| logic[**symbol].result == Sort::Int) {
            *table = table.iter().map(|wire| wire.cut(&window)).collect();
        }
    }

    pub fn literal(&mut self, logic: &Logic, frame: Frame, formula: Term) -> Lit {
        self.wire(logic, frame, formula).truth()
    }

    fn at(&mut self, logic: &Logic, frame: Frame, term: Term, vars: &[Var], point: &[i64]) -> Wire {
        self.bound.extend(vars.iter().copied().zip(point.iter().copied()));
        let wire = self.wire(logic, frame, term);
        self.bound.truncate(self.bound.len() - vars.len());
        wire
    }

    pub fn wire(&mut self, logic: &Logic, frame: Frame, term: Term) -> Wire {
        let value_of = |var: &Var| self.bound.iter().rfind(|(name, _)| name == var).map_or(0, |(_, value)| *value);
        match logic[term] {
            Node::Bool(truth) => return Wire::Known(truth.into()),
            Node::Int(value) => return Wire::Known(value),
            Node::Element(_, number) => return Wire::Known(number.into()),
            Node::Var(var) => return Wire::Known(value_of(&var)),
            Node::Not(inner) => return Wire::bit(-self.literal(logic, frame, inner)),
            _ => {}
        }
        let key = (term, logic.free_vars(term).iter().map(value_of).collect());
        if let Some(wire) = self.frames[frame.0].wires.get(&key) {
            return wire.clone();
        }
        let wire = self.gate(logic, frame, term);
        self.frames[frame.0].wires.insert(key, wire.clone());
        wire
    }

    fn gate(&mut self, logic: &Logic, frame: Frame, term: Term) -> Wire {
        match logic[term] {
            Node::And(ref all) | Node::Or(ref all) => {
                let sign = if let Node::And(_) = logic[term] { 1 } else { -1 };
                let mut literals = SmallVec::<[Lit; 8]>::new();
                for &one in all {
                    literals.push(sign * self.literal(logic, frame, one));
                    if literals.last() == Some(&FALSE) {
                        break;
                    }
                }
                return Wire::bit(sign * self.circuit.and(literals));
            }
            Node::Forall(ref vars, body) | Node::Count(ref vars, body) => {
                let points = self.universe.points(logic, vars.iter().map(|&var| logic.var_sort(var)));
                let all = Vec::from_iter(points.iter().map(|point| self.at(logic, frame, body, vars, point)));
                return match logic.sort(term) {
                    Sort::Int => self.total(&all),
                    _ => Wire::bit(self.circuit.and(all.iter().map(Wire::truth))),
                };
            }
            _ => {}
        }
        let operands: SmallVec<[Wire; 3]> =
            logic[term].children().iter().map(|&it| self.wire(logic, frame, it)).collect();
        match (&logic[term], &operands[..]) {
            (&Node::Apply(symbol, _), _) => {
                let table = self.table(logic, frame, symbol);
                self.look_up(logic, &table, &logic[symbol].arguments, &operands)
            }
            (Node::Ite(_), [condition, a, b]) => self.circuit.select(condition.truth(), a, b),
            (Node::Equal(_), [a, b]) => Wire::bit(self.circuit.equal(a, b)),
            (Node::Less(_), [a, b]) => Wire::bit(self.circuit.less(a, b)),
            (Node::Multiply(_), [Wire::Known(factor), b]) if *factor != 0 => self.circuit.scale(b, *factor),
            (Node::Multiply(_), [a, b]) => self.circuit.combine(a, b, i64::checked_mul),
            (Node::Divide(_), [a, b]) => self.circuit.combine(a, b, i64::checked_div_euclid),
            (Node::Modulo(_), [a, b]) => self.circuit.combine(a, b, i64::checked_rem_euclid),
            _ => self.total(&operands),
        }
    }

    fn total(&mut self, wires: &[Wire]) -> Wire {
        match wires {
            [] => Wire::Known(0),
            [only] => only.clone(),
            _ => {
                let (left, right) = wires.split_at(wires.len() / 2);
                let (left, right) = (self.total(left), self.total(right));
                self.circuit.add(&left, &right)
            }
        }
    }

    fn look_up(&mut self, logic: &Logic, table: &[Wire], sorts: &[Sort], point: &[Wire]) -> Wire {
        let ([sort, sorts @ ..], [index, point @ ..]) = (sorts, point) else { return table[0].clone() };
        let values = self.universe.values(logic, *sort);
        let (length, mut result) = (table.len() / values.clone().count(), Wire::Known(0));
        for (value, reached) in index.steps() {
            let part = values.contains(&value).then(|| &table[(value - values.start()) as usize * length..][..length]);
            let cell = part.map_or(Wire::Known(0), |part| self.look_up(logic, part, sorts, point));
            result = self.circuit.select(reached, &cell, &result);
        }
        result
    }
}

fn pinned(wires: &[Wire], world: &World) -> Vec<Lit> {
    let literals = wires.iter().zip(&*world.cells).flat_map(|(wire, &value)| wire.within(&(value..=value)));
    literals.filter(|&literal| literal != TRUE).collect()
}

//! The protocol with a fixed number of processes, run on concrete states.

use std::ops::ControlFlow;
use std::rc::Rc;

use fastrand::Rng;
use hashbrown::HashMap;

use super::code::Code;
use super::decide::Valuation;
use super::ground::{Ground, Size, Slots};
use crate::Transition;
use crate::logic::{Node, Sort, Term};

/// Slot k is the value `k * GAP`, so that values outside the processes can lie anywhere in their order.
pub const GAP: i64 = 1 << 16;
/// A run ends before its numbers can overflow.
const LARGEST: u64 = 1 << 62;

/// One value for each cell.
pub type State = Vec<i64>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Domain {
    Finite(i64),
    /// The values of a free sort, of which `processes` are slots.
    Names {
        sort: Sort,
        processes: i64,
        ordered: bool,
    },
    Numbers(Sort),
}

/// A transition with its arguments.
pub struct Rule {
    pub transition: usize,
    pub arguments: Slots,
    pub bound: Rc<Transition>,
    pub guard: Code,
    updates: Vec<(usize, Code)>,
    /// The cells that get any value.
    chosen: Vec<usize>,
}

impl Rule {
    pub fn written(&self) -> impl Iterator<Item = usize> {
        self.updates.iter().map(|(cell, _)| *cell).chain(self.chosen.iter().copied())
    }
}

pub struct Instance {
    pub size: usize,
    pub cells: Vec<Term>,
    pub domains: Vec<Domain>,
    pub rules: Vec<Rule>,
    places: HashMap<Term, usize>,
    /// For each cell, the conjuncts of the initial condition in which it is the last one.
    init: Vec<Vec<Code>>,
    /// Whether the conjuncts without cells hold.
    can_start: bool,
    /// The numbers worth trying, by sort.
    numbers: [Vec<i64>; 2],
    /// Whether choices cover all values, up to renaming.
    pub is_exact: bool,
}

impl Instance {
    pub fn new(ground: &mut Ground, size: usize) -> Instance {
        let (protocol, cells) = (ground.protocol, ground.cells(size));
        let domain = |&cell: &Term| match ground.logic.sort(cell) {
            Sort::Bool => Domain::Finite(2),
            Sort::Enum(id) => Domain::Finite(ground.logic[id].members.len() as i64),
            sort @ Sort::Free(_) => {
                let processes = if sort == protocol.sort { size as i64 } else { 0 };
                Domain::Names { sort, processes, ordered: protocol.ordered_values.contains(&sort) }
            }
            sort => Domain::Numbers(sort),
        };
        let numbers = [(Sort::Int, 1), (Sort::Real, protocol.unit)].map(|(sort, one)| {
            let numerals = protocol.numerals.iter().filter(|&&numeral| ground.logic.sort(numeral) == sort);
            let numerals = numerals.filter_map(|&numeral| ground.in_units(ground.logic.as_number(numeral)?, sort));
            numerals
                .chain([0, one])
                .flat_map(|n| [0, 1, -1, one, -one].map(|offset| n.saturating_add(offset)))
                .collect()
        });
        let mut instance = Instance {
            size,
            domains: cells.iter().map(domain).collect(),
            places: cells.iter().copied().zip(0..).collect(),
            init: vec![Vec::new(); cells.len()],
            cells,
            rules: Vec::new(),
            can_start: true,
            numbers,
            is_exact: true,
        };
        let mut fixed = vec![false; instance.cells.len()];
        let init = ground.ground(protocol.init, Size::Exactly(size));
        for conjunct in ground.logic.conjuncts(init) {
            let code = instance.compile(ground, conjunct);
            let read = ground.logic.subterms([conjunct]).into_iter().filter_map(|term| instance.places.get(&term));
            match read.max() {
                Some(&last) => {
                    fixed[last] |= matches!(code, Code::Is(..));
                    instance.init[last].push(code);
                }
                None => instance.can_start &= code.holds(&[]),
            }
        }
        for (index, transition) in protocol.transitions.iter().enumerate() {
            for arguments in ground.argument_lists(transition, size, size) {
                instance.add_rule(ground, index, transition, arguments);
            }
        }
        instance.rules.iter().flat_map(|rule| &rule.chosen).for_each(|&cell| fixed[cell] = false);
        let is_listed = |domain| !matches!(domain, Domain::Numbers(_) | Domain::Names { ordered: true, .. });
        instance.is_exact = instance.domains.iter().zip(fixed).all(|(&domain, fixed)| fixed || is_listed(domain));
        instance
    }

    fn add_rule(&mut self, ground: &mut Ground, index: usize, transition: &Transition, arguments: Slots) {
        let (bound, size) = (ground.bind(transition, &arguments), Size::Exactly(self.size));
        let (guard, mut updates, mut chosen) = (ground.ground(bound.guard, size), Vec::new(), Vec::new());
        for (place, &cell) in self.cells.iter().enumerate() {
            let Node::Apply(symbol, indices) = &ground.logic[cell] else { continue };
            if let Some(update) = bound.updates.iter().find(|update| update.symbol == *symbol) {
                let value = ground.logic.substitute(update.value, &update.indices, &indices.clone());
                let value = ground.ground(value, size);
                updates.extend((value != cell).then(|| (place, self.compile(ground, value))));
            } else if bound.free.contains(symbol) {
                chosen.push(place);
            }
        }
        let guard = self.compile(ground, guard);
        self.rules.push(Rule { transition: index, arguments, bound, guard, updates, chosen });
    }

    pub fn compile(&self, ground: &Ground, term: Term) -> Code {
        let logic = &ground.logic;
        let all = |parts: &[Term]| parts.iter().map(|&part| self.compile(ground, part)).collect::<Box<[Code]>>();
        match &logic[term] {
            _ if let Some(&cell) = self.places.get(&term) => {
                if logic.sort(term) == Sort::Bool {
                    Code::Is(cell, 1)
                } else {
                    Code::Cell(cell)
                }
            }
            &Node::Bool(truth) => Code::Constant(truth.into()),
            &Node::Element(Sort::Free(_), slot) => Code::Constant(i64::from(slot) * GAP),
            &Node::Element(_, member) => Code::Constant(member.into()),
            &Node::Not(inner) => match self.compile(ground, inner) {
                Code::Is(cell, value) => Code::IsNot(cell, value),
                inner => Code::Not(inner.into()),
            },
            Node::And(parts) => Code::And(all(parts)),
            Node::Or(parts) => Code::Or(all(parts)),
            Node::Ite(parts) => Code::Ite(parts.map(|part| self.compile(ground, part)).into()),
            Node::Equal(sides) => match sides.map(|side| self.compile(ground, side)) {
                [Code::Cell(cell), Code::Constant(value)] | [Code::Constant(value), Code::Cell(cell)] => {
                    Code::Is(cell, value)
                }
                sides => Code::Equal(sides.into()),
            },
            Node::Less(sides) => Code::Less(sides.map(|side| self.compile(ground, side)).into()),
            Node::Add(parts) => Code::Sum(parts.iter().map(|&part| (1, self.compile(ground, part))).collect()),
            &Node::Multiply([factor, rest]) => Code::Sum(
                [(logic.as_number(factor).unwrap_or_default().to_integer(), self.compile(ground, rest))].into(),
            ),
            _ => {
                let number = logic.as_number(term).and_then(|number| ground.in_units(number, logic.sort(term)));
                Code::Constant(number.unwrap_or(i64::MAX))
            }
        }
    }

    /// The values to try for a cell, given the cells that have theirs.
    fn choices(&self, cell: usize, known: &[i64]) -> Vec<i64> {
        let domain = self.domains[cell];
        let held = known.iter().zip(&self.domains).filter(|(_, other)| **other == domain).map(|(&value, _)| value);
        let mut all: Vec<i64> = match domain {
            Domain::Finite(count) => return (0..count).collect(),
            Domain::Names { processes, ordered, .. } => {
                let mut all: Vec<i64> = (0..processes).map(|slot| slot * GAP).chain(held).collect();
                if ordered {
                    all.extend((0..=processes.max(1)).map(|slot| slot * GAP - GAP / 2));
                }
                all.extend((1..).map(|rank| processes * GAP + rank).find(|fresh| !all.contains(fresh)));
                all
            }
            Domain::Numbers(sort) => {
                let near = held.flat_map(|value| [value, value.saturating_add(1), value.saturating_sub(1)]);
                self.numbers[usize::from(sort == Sort::Real)].iter().copied().chain(near).collect()
            }
        };
        all.sort_unstable();
        all.dedup();
        all
    }

    /// Passes initial states to `sink`, in random order if there is an `rng`. It breaks after `effort` tries.
    pub fn initial_states(
        &self,
        mut rng: Option<&mut Rng>,
        effort: usize,
        sink: &mut dyn FnMut(&[i64]) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let (mut state, mut untried): (State, Vec<Vec<i64>>) = Default::default();
        let mut consistent = self.can_start;
        for _ in 0..effort {
            if consistent && state.len() == self.cells.len() {
                sink(&state)?;
            } else if consistent {
                let forced = self.init[state.len()]
                    .iter()
                    .find_map(|code| if let Code::Is(_, value) = code { Some(vec![*value]) } else { None });
                let mut choices = forced.unwrap_or_else(|| self.choices(state.len(), &state));
                match &mut rng {
                    Some(rng) => rng.shuffle(&mut choices),
                    None => choices.reverse(),
                }
                untried.push(choices);
            }
            while untried.pop_if(|choices| choices.is_empty()).is_some() {}
            let Some(value) = untried.last_mut().and_then(Vec::pop) else { return ControlFlow::Continue(()) };
            state.truncate(untried.len() - 1);
            state.push(value);
            consistent = self.init[state.len() - 1].iter().all(|code| code.holds(&state));
        }
        ControlFlow::Break(())
    }

    /// Applies the updates of an enabled rule. Returns false if a number gets too large.
    fn update(&self, rule: &Rule, state: &[i64], next: &mut State) -> bool {
        state.clone_into(next);
        rule.updates.iter().all(|(cell, code)| {
            next[*cell] = code.value(state);
            next[*cell].unsigned_abs() < LARGEST
        })
    }

    /// Passes on each state that an enabled rule leads to. `next` is room to work in.
    pub fn successors(&self, rule: &Rule, state: &[i64], next: &mut State, sink: &mut dyn FnMut(&[i64])) {
        if self.update(rule, state, next) {
            self.choose(&rule.chosen, next, sink);
        }
    }

    fn choose(&self, cells: &[usize], state: &mut State, sink: &mut dyn FnMut(&[i64])) {
        let Some((&cell, rest)) = cells.split_first() else { return sink(state) };
        for value in self.choices(cell, state) {
            state[cell] = value;
            self.choose(rest, state, sink);
        }
    }

    /// The state that a rule leads to, if it is enabled, when it chooses the values that `like` has.
    pub fn repeat(&self, rule: &Rule, state: &[i64], like: &[i64]) -> Option<State> {
        let mut next = State::new();
        (rule.guard.holds(state) && self.update(rule, state, &mut next)).then_some(())?;
        rule.chosen.iter().for_each(|&cell| next[cell] = like[cell]);
        Some(next)
    }

    pub fn random_successor(&self, rule: &Rule, state: &[i64], next: &mut State, rng: &mut Rng) -> bool {
        let fits = self.update(rule, state, next);
        for &cell in &rule.chosen {
            next[cell] = rng.choice(self.choices(cell, next)).unwrap_or_default();
        }
        fits
    }

    /// The states of a run in a solver's model, where each state's cells have their own terms. The processes are
    /// numbered in their order.
    pub fn read(&self, ground: &Ground, model: &Valuation, run: &[Vec<Term>]) -> Option<Vec<State>> {
        let value = |term| model.value(&ground.logic, term);
        let unsorted = Vec::from_iter(ground.slots[..self.size].iter().map(|&slot| value(slot)));
        let mut slots = unsorted.clone();
        slots.sort_unstable();
        let mut names: Vec<_> = run
            .iter()
            .flatten()
            .filter(|&&cell| matches!(ground.logic.sort(cell), Sort::Free(_)))
            .map(|&cell| value(cell))
            .collect();
        names.sort_unstable();
        names.dedup();
        let cell = |(&term, domain): (&Term, &Domain)| match *domain {
            Domain::Finite(_) => Some(value(term).to_integer()),
            Domain::Numbers(sort) => ground.in_units(value(term), sort),
            Domain::Names { processes, ordered, .. } => {
                Some(match slots[..processes as usize].binary_search(&value(term)) {
                    Ok(slot) => slot as i64 * GAP,
                    Err(below) => {
                        let start = if ordered { below as i64 - 1 } else { processes } * GAP;
                        start + 1 + names.binary_search(&value(term)).ok()? as i64
                    }
                })
            }
        };
        // Each cell of the result is read from the one whose slots have those places in the order.
        let sorted = Slots::from_iter(
            slots.iter().filter_map(|slot| unsorted.iter().position(|other| other == slot)).map(|at| at as u8),
        );
        let sources = Vec::from_iter(self.cells.iter().map(|&cell| self.place_of(ground, cell, &sorted)));
        run.iter().map(|cells| sources.iter().map(|&at| &cells[at]).zip(&self.domains).map(cell).collect()).collect()
    }

    /// Where a cell is stored once its slots are replaced by their images.
    fn place_of(&self, ground: &Ground, cell: Term, images: &[u8]) -> usize {
        let Node::Apply(symbol, indices) = &ground.logic[cell] else { unreachable!("a cell is an application") };
        let first =
            self.cells.iter().position(|&other| matches!(ground.logic[other], Node::Apply(s, _) if s == *symbol));
        let slots = indices.iter().filter_map(|&index| ground.slot_of(index));
        first.unwrap_or(0) + slots.fold(0, |offset, slot| offset * self.size + images[slot] as usize)
    }

    /// A state of `larger` as it would be if only the processes in `kept`, which is sorted, had ever been there.
    pub fn restrict(&self, ground: &Ground, larger: &Instance, state: &[i64], kept: &[u8]) -> State {
        let cell = |(&cell, domain): (&Term, &Domain)| {
            let value = state[larger.place_of(ground, cell, kept)];
            let &Domain::Names { sort, processes, ordered } = domain else { return value };
            let (slot, offset) = (value.div_euclid(GAP), value.rem_euclid(GAP));
            let below = kept.partition_point(|&other| i64::from(other) <= slot) as i64 - 1;
            match kept.iter().position(|&other| i64::from(other) * GAP == value) {
                _ if sort != ground.protocol.sort => value,
                Some(place) => place as i64 * GAP,
                None if ordered => below * GAP + 1 + (slot + 1) * (GAP / 16) + offset / 16 + offset % 16,
                None => processes * GAP + if offset == 0 { GAP / 2 + slot } else { offset },
            }
        };
        self.cells.iter().zip(&self.domains).map(cell).collect()
    }
}

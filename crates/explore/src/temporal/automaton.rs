//! A tableau that is built as the search needs it.
//!
//! A state of the automaton is what the rest of the behaviour still owes. A transition is worked out for the atoms'
//! actual values, and a choice that leaves more to do than another is dropped. So safety in disguise gets a
//! deterministic monitor with no method of its own. Transitions are remembered in decision trees, which ask for an atom
//! only where the formula depends on it.

use std::ops::Range;
use std::sync::Arc;

use hashbrown::HashMap;
use parking_lot::Mutex;
use throng_model::{Diagnostic, Span, Unfinished};

use super::formula::{AtomId, Ltl};
use crate::incident::Halt;

const MOST_CHOICES: usize = 2_000;

type NodeId = u32;

/// A subformula, by its place in the formula.
#[derive(Clone)]
enum Node {
    Propositional(Ltl),
    And(Vec<NodeId>),
    Or(Vec<NodeId>),
    Next(NodeId),
    Until(NodeId, NodeId),
    Release(NodeId, NodeId),
    Previous(bool, NodeId),
    Since(NodeId, NodeId),
    Trigger(NodeId, NodeId),
}

/// What a choice costs. Fewer burdens are always better.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Burden {
    /// There is no previous step.
    Start,
    /// The subformula must hold from the next step.
    Owed(NodeId),
    /// The next step cannot rely on the subformula having held at this one.
    Unproved(NodeId),
    /// This `Until` was put off, which cannot go on for ever.
    Postponed(NodeId),
}

/// Sorted.
type Choice = Vec<Burden>;

#[derive(Clone, Copy)]
enum Decision {
    Unexplored,
    /// The decisions for false and true are at `branches` and the next index.
    Ask {
        atom: u32,
        branches: u32,
    },
    Moves {
        start: u32,
        end: u32,
    },
}

#[derive(Clone, Copy)]
pub struct Move {
    pub to: u32,
    /// For [`Automaton::postponed`].
    pub postponed: u32,
}

#[derive(Clone)]
pub struct AutomatonState {
    burdens: Choice,
    root: u32,
    /// Nothing is owed to the second formula: every continuation satisfies it.
    pub is_discharged: bool,
    /// It owes an `Until` that nothing renews, so no accepting cycle passes here.
    pub is_transient: bool,
}

/// Accepts the behaviours that satisfy two formulas. State 0 is the initial one. Its clones agree on the numbers of
/// the states, whichever of them comes to one first.
#[derive(Clone, Default)]
pub struct Automaton {
    nodes: Vec<Node>,
    /// For each node, whether it can come to be owed only once.
    once: Vec<bool>,
    /// The nodes that a past operator looks back at.
    remembered: Vec<NodeId>,
    second_formula: Range<NodeId>,
    pub states: Vec<AutomatonState>,
    numbering: Arc<Mutex<Numbering>>,
    decisions: Vec<Decision>,
    pub moves: Vec<Move>,
    /// Sets of postponed nodes, each sorted.
    pub postponed: Vec<Vec<NodeId>>,
}

#[derive(Default)]
struct Numbering {
    ids: HashMap<Choice, u32>,
    states: Vec<Choice>,
}

impl Automaton {
    pub fn new(first: &Ltl, second: &Ltl) -> Automaton {
        let mut automaton = Automaton { postponed: vec![Vec::new()], ..Automaton::default() };
        let roots = [automaton.add(first, true), automaton.add(second, true)];
        automaton.second_formula = roots[0] + 1..roots[1] + 1;
        automaton.state_id(vec![Burden::Start, Burden::Owed(roots[0]), Burden::Owed(roots[1])]);
        automaton
    }

    fn add(&mut self, formula: &Ltl, once: bool) -> NodeId {
        let node = match formula {
            Ltl::And(parts) if !formula.is_propositional() => Node::And(self.add_each(parts, once)),
            Ltl::Or(parts) if !formula.is_propositional() => Node::Or(self.add_each(parts, once)),
            Ltl::Constant(_) | Ltl::Atom(..) | Ltl::And(_) | Ltl::Or(_) => Node::Propositional(formula.clone()),
            Ltl::Next(a) => Node::Next(self.add(a, once)),
            Ltl::Until(a, b) => Node::Until(self.add(a, false), self.add(b, once)),
            Ltl::Release(a, b) => Node::Release(self.add(a, false), self.add(b, false)),
            Ltl::Previous(at_start, a) => Node::Previous(*at_start, self.add(a, false)),
            Ltl::Since(a, b) => Node::Since(self.add(a, false), self.add(b, false)),
            Ltl::Trigger(a, b) => Node::Trigger(self.add(a, false), self.add(b, false)),
        };
        let id = self.nodes.len() as NodeId;
        match node {
            Node::Previous(_, operand) => self.remembered.push(operand),
            Node::Since(..) | Node::Trigger(..) => self.remembered.push(id),
            _ => {}
        }
        self.nodes.push(node);
        self.once.push(once);
        id
    }

    fn add_each(&mut self, parts: &[Ltl], once: bool) -> Vec<NodeId> {
        parts.iter().map(|part| self.add(part, once)).collect()
    }

    fn state_id(&mut self, burdens: Choice) -> u32 {
        let id = {
            let Numbering { ids, states } = &mut *self.numbering.lock();
            *ids.entry(burdens).or_insert_with_key(|burdens| {
                states.push(burdens.clone());
                states.len() as u32 - 1
            })
        };
        self.catch_up();
        id
    }

    /// Adds the states that have been numbered since.
    #[cold]
    fn catch_up(&mut self) {
        let new = self.numbering.lock().states[self.states.len()..].to_vec();
        new.into_iter().for_each(|burdens| self.add_state(burdens));
    }

    fn add_state(&mut self, burdens: Choice) {
        let owed =
            || burdens.iter().filter_map(|burden| if let Burden::Owed(node) = burden { Some(*node) } else { None });
        let is_last_chance =
            |node: NodeId| self.once[node as usize] && matches!(self.nodes[node as usize], Node::Until(..));
        self.states.push(AutomatonState {
            root: self.decisions.len() as u32,
            is_discharged: !owed().any(|node| self.second_formula.contains(&node)),
            is_transient: burdens.contains(&Burden::Start) || owed().any(is_last_chance),
            burdens: burdens.clone(),
        });
        self.decisions.push(Decision::Unexplored);
    }

    /// The states so far that are not transient, in an order that does not depend on their numbers.
    pub fn lasting_states(&mut self) -> Vec<u32> {
        self.catch_up();
        let mut ids: Vec<_> = (0..).zip(&self.states).filter(|(_, state)| !state.is_transient).collect();
        ids.sort_by_key(|(_, state)| &state.burdens);
        ids.into_iter().map(|(id, _)| id).collect()
    }

    /// The indices in `moves` of the transitions from `state` on a step with these atoms.
    #[inline]
    pub fn step(
        &mut self,
        state: u32,
        truth: &mut impl FnMut(AtomId) -> Result<bool, Halt>,
    ) -> Result<Range<usize>, Halt> {
        if state as usize >= self.states.len() {
            self.catch_up();
        }
        let mut at = self.states[state as usize].root;
        loop {
            match self.decisions[at as usize] {
                Decision::Ask { atom, branches } => at = branches + u32::from(truth(atom as AtomId)?),
                Decision::Moves { start, end } => return Ok(start as usize..end as usize),
                Decision::Unexplored => return self.explore(state, truth),
            }
        }
    }

    #[cold]
    fn explore(
        &mut self,
        state: u32,
        truth: &mut dyn FnMut(AtomId) -> Result<bool, Halt>,
    ) -> Result<Range<usize>, Halt> {
        let before = &self.states[state as usize].burdens;
        let mut expansion = Expansion { automaton: self, before, truth, answers: Vec::new() };
        let choices = expansion.all_choices()?;

        // The expansion asks in an order that depends only on the answers, so it retraces the tree's known part.
        let mut at = self.states[state as usize].root as usize;
        for (atom, answer) in expansion.answers {
            let branches = match self.decisions[at] {
                Decision::Ask { branches, .. } => branches,
                _ => {
                    self.decisions.extend([Decision::Unexplored; 2]);
                    self.decisions.len() as u32 - 2
                }
            };
            self.decisions[at] = Decision::Ask { atom: atom as u32, branches };
            at = branches as usize + usize::from(answer);
        }
        let start = self.moves.len();
        for choice in choices {
            let next = self.move_for(choice);
            self.moves.push(next);
        }
        self.decisions[at] = Decision::Moves { start: start as u32, end: self.moves.len() as u32 };
        Ok(start..self.moves.len())
    }

    fn move_for(&mut self, mut choice: Choice) -> Move {
        let mut postponed = Vec::new();
        choice.retain(|burden| {
            let Burden::Postponed(node) = burden else { return true };
            postponed.push(*node);
            false
        });
        let known = self.postponed.iter().position(|set| *set == postponed).unwrap_or_else(|| {
            self.postponed.push(postponed);
            self.postponed.len() - 1
        });
        Move { to: self.state_id(choice), postponed: known as u32 }
    }
}

/// Works out the ways to meet a state's debts at one step.
struct Expansion<'a> {
    automaton: &'a Automaton,
    before: &'a [Burden],
    truth: &'a mut dyn FnMut(AtomId) -> Result<bool, Halt>,
    answers: Vec<(AtomId, bool)>,
}

type Choices = Result<Vec<Choice>, Halt>;

fn free_if(truth: bool) -> Vec<Choice> {
    if truth { vec![Vec::new()] } else { Vec::new() }
}

fn admit(choices: &mut Vec<Choice>, choice: Choice) -> Result<(), Halt> {
    let is_subset = |a: &Choice, b: &Choice| a.iter().all(|burden| b.binary_search(burden).is_ok());
    if !choices.iter().any(|known| is_subset(known, &choice)) {
        choices.retain(|known| !is_subset(&choice, known));
        choices.push(choice);
    }
    if choices.len() > MOST_CHOICES {
        let reason = Diagnostic::error("temporal", Span::NONE, "a temporal formula has too many cases to follow");
        return Err(Unfinished::OutOfMethod(reason.help("check its conjuncts as separate properties")).into());
    }
    Ok(())
}

impl Expansion<'_> {
    fn all_choices(&mut self) -> Choices {
        let mut choices = free_if(true);
        for burden in self.before {
            if let Burden::Owed(node) = *burden {
                choices = self.and(choices, |this| this.expand(node))?;
            }
        }
        for &node in &self.automaton.remembered {
            choices = self.and(choices, |this| {
                let proofs = this.expand(node)?;
                this.or(proofs, |_| Ok(vec![vec![Burden::Unproved(node)]]))
            })?;
        }
        Ok(choices)
    }

    fn expand(&mut self, id: NodeId) -> Choices {
        match &self.automaton.nodes[id as usize] {
            Node::Propositional(formula) => Ok(free_if(formula.truth(&mut |atom| self.ask(atom))?)),
            Node::And(parts) => parts.iter().try_fold(free_if(true), |so_far, &a| self.and(so_far, |e| e.expand(a))),
            Node::Or(parts) => parts.iter().try_fold(free_if(false), |so_far, &a| self.or(so_far, |e| e.expand(a))),
            &Node::Next(a) => Ok(vec![vec![Burden::Owed(a)]]),
            &Node::Previous(at_start, a) => Ok(free_if(self.held_before(a, at_start))),
            &Node::Until(a, b) => self.eventual(a, b, vec![vec![Burden::Owed(id), Burden::Postponed(id)]]),
            &Node::Since(a, b) => self.eventual(a, b, free_if(self.held_before(id, false))),
            &Node::Release(a, b) => self.lasting(a, b, vec![vec![Burden::Owed(id)]]),
            &Node::Trigger(a, b) => self.lasting(a, b, free_if(self.held_before(id, true))),
        }
    }

    /// `b \/ (a /\ again)`.
    fn eventual(&mut self, a: NodeId, b: NodeId, again: Vec<Choice>) -> Choices {
        let now = self.expand(b)?;
        self.or(now, |this| this.and(again, |this| this.expand(a)))
    }

    /// `b /\ (a \/ again)`.
    fn lasting(&mut self, a: NodeId, b: NodeId, again: Vec<Choice>) -> Choices {
        let now = self.expand(b)?;
        self.and(now, |this| this.or(again, |this| this.expand(a)))
    }

    fn held_before(&self, node: NodeId, at_start: bool) -> bool {
        if self.before.contains(&Burden::Start) { at_start } else { !self.before.contains(&Burden::Unproved(node)) }
    }

    fn ask(&mut self, atom: AtomId) -> Result<bool, Halt> {
        if let Some(&(_, answer)) = self.answers.iter().find(|known| known.0 == atom) {
            return Ok(answer);
        }
        let answer = (self.truth)(atom)?;
        self.answers.push((atom, answer));
        Ok(answer)
    }

    fn and(&mut self, left: Vec<Choice>, right: impl FnOnce(&mut Self) -> Choices) -> Choices {
        let right = if left.is_empty() { Vec::new() } else { right(self)? };
        let mut choices = Vec::new();
        for (a, b) in left.iter().flat_map(|a| right.iter().map(move |b| (a, b))) {
            let mut both = [&a[..], b].concat();
            both.sort();
            both.dedup();
            admit(&mut choices, both)?;
        }
        Ok(choices)
    }

    fn or(&mut self, mut left: Vec<Choice>, right: impl FnOnce(&mut Self) -> Choices) -> Choices {
        if !left.iter().any(Vec::is_empty) {
            right(self)?.into_iter().try_for_each(|choice| admit(&mut left, choice))?;
        }
        Ok(left)
    }
}

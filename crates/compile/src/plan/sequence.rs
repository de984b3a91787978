//! Follows an action as the reference evaluator would, but once, knowing at each point which variables are assigned.

use hashbrown::HashMap;

use super::{Frame, Planner, Values};
use crate::bits::Bits;
use crate::terms::{Head, Local, Loop, Operands, Side, Term};
use crate::values::Handle;
use throng_model::Op;

/// How many points one layout's actions may expand to. What lies beyond is left to the reference evaluator.
const FUEL: usize = 1 << 18;
const MANY_EXPANSIONS: u32 = 128;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Task {
    Act(Term),
    /// The second half of a composition, and the frame in which the first began.
    Second(Term, Box<Frame>),
    /// After a composition, the current state is this one again.
    Resume(Option<Box<Values>>),
}

/// A list of tasks; `None` is the end of the step.
pub(super) type Rest = Option<usize>;

struct Link {
    task: Task,
    rest: Rest,
    /// The variables whose next values this task or a later one mentions.
    mentions: Bits,
    expansions: u32,
}

#[derive(Default)]
pub(super) struct Sequencer {
    links: Vec<Link>,
    known_links: HashMap<(Task, Rest), usize>,
    steps: HashMap<(usize, Frame), Term>,
    /// Of any task, in the action at hand.
    most_expansions: u32,
}

impl Planner<'_> {
    pub(super) fn sequence(&mut self, action: Term, frame: Frame) -> Term {
        let rest = self.before(Task::Act(action), None);
        let outer = std::mem::take(&mut self.sequencer.most_expansions);
        let steps = self.proceed(rest, frame);
        self.sequencer.most_expansions = outer;
        steps
    }

    fn before(&mut self, task: Task, rest: Rest) -> Rest {
        let key = (task, rest);
        if let Some(&link) = self.sequencer.known_links.get(&key) {
            return Some(link);
        }
        let mut mentions = rest.map(|link| self.sequencer.links[link].mentions.clone()).unwrap_or_default();
        match key.0 {
            Task::Act(term) => self.next_variables(term).for_each(|variable| mentions.insert(variable)),
            Task::Second(..) => mentions = self.variables.clone(),
            Task::Resume(_) => {}
        }
        self.sequencer.links.push(Link { task: key.0.clone(), rest, mentions, expansions: 0 });
        self.sequencer.known_links.insert(key, self.sequencer.links.len() - 1);
        Some(self.sequencer.links.len() - 1)
    }

    /// Whether some task has been expanded for many frames, as happens after a row of independent choices.
    pub(super) fn is_multiplying(&self) -> bool {
        self.sequencer.most_expansions > MANY_EXPANSIONS
    }

    pub(super) fn mentions(&self, rest: Rest, variable: u32) -> bool {
        rest.is_some_and(|link| self.sequencer.links[link].mentions.contains(variable))
    }

    pub(super) fn next_variables(&self, term: Term) -> impl Iterator<Item = u32> {
        self.terms.facts(term).locals.iter().filter_map(|local| match local {
            Local::Variable(variable, Side::Next) => Some(variable.0),
            _ => None,
        })
    }

    pub(super) fn proceed(&mut self, rest: Rest, mut frame: Frame) -> Term {
        let Some(link) = rest else {
            return match (frame.tests, !frame.unassigned.is_empty()) {
                (true, _) => Term::TRUE,
                (false, true) => Term::FAIL,
                (false, false) => self.terms.make(Head::Emit, &[]),
            };
        };
        // Forgetting what is not read again lets the branches of an action share what follows them.
        frame.next.keep(&self.sequencer.links[link].mentions);
        let key = (link, frame);
        if let Some(&step) = self.sequencer.steps.get(&key) {
            return step;
        }
        if self.sequencer.steps.len() >= FUEL {
            return Term::FAIL;
        }
        self.sequencer.links[link].expansions += 1;
        self.sequencer.most_expansions = self.sequencer.most_expansions.max(self.sequencer.links[link].expansions);
        let (task, rest, frame) = (self.sequencer.links[link].task.clone(), self.sequencer.links[link].rest, &key.1);
        let step = crate::with_stack(|| match task {
            Task::Act(term) => self.act(term, rest, frame),
            Task::Second(term, outer) if frame.unassigned.is_empty() => {
                let rest = self.before(Task::Resume(outer.current.clone().map(Box::new)), rest);
                self.then(term, rest, &Frame { current: Some(frame.next.clone()), ..*outer })
            }
            Task::Second(..) => Term::FAIL,
            Task::Resume(current) => self.proceed(rest, Frame { current: current.map(|all| *all), ..frame.clone() }),
        });
        self.sequencer.steps.insert(key, step);
        step
    }

    fn then(&mut self, term: Term, rest: Rest, frame: &Frame) -> Term {
        let rest = self.before(Task::Act(term), rest);
        self.proceed(rest, frame.clone())
    }

    fn act(&mut self, term: Term, rest: Rest, frame: &Frame) -> Term {
        let facts = self.terms.facts(term);
        let may_assign = !frame.unassigned.is_empty() || frame.tests && self.terms.head(term) == Head::Compose;
        if !may_assign || !facts.assigns && !facts.branches {
            return self.guard(term, rest, frame);
        }
        let assigns = facts.assigns;
        let (head, operands) = self.terms.parts(term);
        match (head, &*operands) {
            (Head::And, _) => {
                let rest = operands.iter().rfold(rest, |rest, &conjunct| self.before(Task::Act(conjunct), rest));
                self.proceed(rest, frame.clone())
            }
            _ if !assigns => self.weigh(term, rest, frame),
            (Head::Branch, _) => {
                let ways: Operands = operands.iter().map(|&way| self.then(way, rest, frame)).collect();
                self.terms.make(if frame.tests { Head::Or } else { Head::Both }, &ways)
            }
            (Head::If, &[condition, then, otherwise]) => {
                let parts =
                    [self.place(condition, frame), self.then(then, rest, frame), self.then(otherwise, rest, frame)];
                self.terms.make(Head::If, &parts)
            }
            (Head::After, [first @ .., last]) => {
                let first: Operands = first.iter().map(|&term| self.place(term, frame)).collect();
                let last = self.then(*last, rest, frame);
                self.terms.after(&first, last)
            }
            (Head::Loop(Loop::Pick, local), &[set, body]) => {
                let (set, body) = (self.place(set, frame), self.then(body, rest, frame));
                self.for_each(local, set, body, frame)
            }
            (Head::Loop(Loop::Each, _), _)
                if self.next_variables(term).any(|variable| frame.unassigned.contains(variable)) =>
            {
                Term::FAIL
            }
            (Head::Loop(Loop::Each, _), _) => self.weigh(term, rest, frame),
            (Head::Mark(action), &[body]) => {
                let body = self.then(body, rest, frame);
                if frame.tests { body } else { self.terms.make(Head::Label(action), &[body]) }
            }
            (Head::Compose, &[first, second]) => {
                let rest = self.before(Task::Second(second, frame.clone().into()), rest);
                let (stage, start) = (self.next_stage(frame), self.start_from(frame.current.clone()));
                self.then(first, rest, &Frame { stage, tests: frame.tests, ..start })
            }
            (Head::Assign | Head::AssignFrom, &[target, source]) => {
                let Some(variable) = self.next_variables(target).find(|&variable| frame.unassigned.contains(variable))
                else {
                    return self.guard(term, rest, frame);
                };
                let source = self.place(source, frame);
                if head == Head::Assign {
                    return self.assign(variable, source, rest, frame);
                }
                let choice = self.whole(variable, frame);
                let chosen = self.terms.local(choice);
                let body = self.assign(variable, chosen, rest, frame);
                self.for_each(choice, source, body, frame)
            }
            _ => self.guard(term, rest, frame),
        }
    }

    fn for_each(&mut self, local: Local, set: Term, body: Term, frame: &Frame) -> Term {
        self.terms.make(Head::Loop(if frame.tests { Loop::Exists } else { Loop::Steps }, local), &[set, body])
    }

    fn guard(&mut self, test: Term, rest: Rest, frame: &Frame) -> Term {
        let test = self.place(test, frame);
        self.provided(test, rest, frame)
    }

    fn provided(&mut self, test: Term, rest: Rest, frame: &Frame) -> Term {
        let nothing = if frame.tests { Term::FALSE } else { Term::STOP };
        let onward = if test == Term::FALSE { nothing } else { self.proceed(rest, frame.clone()) };
        self.terms.make(Head::If, &[test, onward, nothing])
    }

    /// A part that assigns nothing but holds in several ways repeats its successors. They are made once, and counted.
    fn weigh(&mut self, term: Term, rest: Rest, frame: &Frame) -> Term {
        let ways = self.count(term, frame);
        if frame.tests {
            let zero = self.terms.constant(Handle::ZERO);
            let some = self.terms.op(Op::Less, &[zero, ways]);
            return self.provided(some, rest, frame);
        }
        let onward = self.proceed(rest, frame.clone());
        self.terms.make(Head::Weigh, &[ways, onward])
    }
}

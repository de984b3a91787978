//! Lexicographic rankings, guessed from sample steps. A component is an integer that falls or a set that shrinks.

use super::atoms::PLAIN;
use super::hitting::{columns, flip, has};
use super::language::{Language, Table};
use crate::logic::{Logic, Node, Term, Var};
use crate::untyped::finite::{Evaluator, World};
use crate::untyped::terms::{but_not, every, plus, some, sum};

/// An integer may go this far below 0 on the samples and still be taken to have a lower bound.
const UNDERSHOOT: i64 = 2;
const COMPONENTS: usize = 10;

#[derive(Clone, PartialEq)]
pub enum Component {
    /// Only a fall from 0 or above counts.
    Falls(Term),
    /// The values of the variables, which are of finite sorts, that satisfy the formula.
    Shrinks(Vec<Var>, Term),
}

#[derive(Clone, PartialEq)]
pub struct Ranking {
    pub components: Vec<Component>,
    /// Whether every sample step lowers it. The others leave it as it is.
    pub strict: bool,
}

impl Component {
    /// That a step does not raise it, and that given so, the step lowers it.
    fn steps(&self, logic: &mut Logic) -> (Term, Term) {
        let (Component::Falls(now) | Component::Shrinks(_, now)) = *self;
        let next = logic.prime(now);
        match self {
            Component::Falls(_) => {
                let zero = logic.int(0);
                let falls = [logic.less(next, now), logic.less_equal(zero, now)];
                (logic.less_equal(next, now), logic.and(falls))
            }
            Component::Shrinks(vars, _) => {
                let (stays_out, leaves) = (logic.implies(next, now), but_not(logic, now, next));
                (every(logic, vars, stays_out), some(logic, vars, leaves))
            }
        }
    }
}

impl Ranking {
    /// That a step lowers the ranking; unless `strictly`, or raises no component.
    pub fn descent(&self, logic: &mut Logic, strictly: bool) -> Term {
        self.components.iter().rfold(Term::bool(!strictly), |rest, component| {
            let (does_not_rise, falls) = component.steps(logic);
            let progress = logic.or([falls, rest]);
            logic.and([does_not_rise, progress])
        })
    }

    /// Takes, again and again, the component that lowers the most of the remaining steps and raises none of them.
    pub fn guess(logic: &mut Logic, language: &Language, steps: &[(World, World)]) -> Ranking {
        let numbers = numbers(logic, language, steps);
        let sets = Vec::from_iter(
            language.tables.iter().filter(|it| it.surcharge == 0).map(|table| Sets::new(logic, language, table, steps)),
        );
        let (mut open, mut chosen) = (vec![true; steps.len()], Vec::<Candidate>::new());
        while open.contains(&true) && chosen.len() < COMPONENTS {
            let gain = |candidate: &Candidate| candidate.gain(&open);
            let best = |all: Vec<Candidate>| all.into_iter().rev().filter(|it| gain(it) > 0).max_by_key(gain);
            let simple =
                numbers.iter().cloned().chain(sets.iter().flat_map(|sets| sets.candidates(logic, &open, false)));
            let best = best(simple.collect())
                .or_else(|| best(sets.iter().flat_map(|sets| sets.candidates(logic, &open, true)).collect()));
            let Some(best) = best else { break };
            open.iter_mut().zip(&best.effects).for_each(|(open, &effect)| *open &= effect != Effect::Lowers);
            chosen.push(best);
        }
        let strict = !open.contains(&true);
        for at in (0..chosen.len()).rev().filter(|_| strict) {
            let others = || chosen.iter().enumerate().filter(|(place, _)| *place != at);
            let lowered = |step: usize| {
                others().map(|(_, it)| it.effects[step]).find(|&it| it != Effect::Keeps) == Some(Effect::Lowers)
            };
            if (0..steps.len()).all(lowered) {
                chosen.remove(at);
            }
        }
        Ranking { components: chosen.into_iter().map(|candidate| candidate.component).collect(), strict }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Effect {
    Lowers,
    Keeps,
    Raises,
}

#[derive(Clone)]
struct Candidate {
    component: Component,
    /// For each sample step.
    effects: Vec<Effect>,
}

impl Candidate {
    fn gain(&self, open: &[bool]) -> usize {
        let count = |wanted| self.effects.iter().zip(open).filter(|&(&effect, &open)| open && effect == wanted).count();
        if count(Effect::Raises) > 0 { 0 } else { count(Effect::Lowers) }
    }
}

fn counts(logic: &Logic, term: Term) -> bool {
    logic.subterms([term]).into_iter().any(|part| matches!(logic[part], Node::Count(..)))
}

fn numbers(logic: &mut Logic, language: &Language, steps: &[(World, World)]) -> Vec<Candidate> {
    let mut all = Vec::new();
    // The comparisons of the text come last among the atoms, and make the best candidates.
    for atom in language.atoms.iter().rev().filter(|atom| atom.bounds.is_some() && atom.vars.is_empty()) {
        for sign in [1, -1].into_iter().filter(|_| !counts(logic, atom.term)).collect::<Vec<_>>() {
            let term = sum(logic, &[(sign, atom.term)]);
            let value = |world| Evaluator::new(logic, world).value(term);
            let values = Vec::from_iter(steps.iter().map(|(before, after)| (value(before), value(after))));
            let least = values.iter().filter(|(before, after)| after < before).map(|(before, _)| *before).min();
            let effect = |(before, after): &(i64, i64)| {
                [Effect::Lowers, Effect::Keeps, Effect::Raises][(after.cmp(before) as i8 + 1) as usize]
            };
            if let Some(least) = least.filter(|&least| least >= -UNDERSHOOT) {
                let component = Component::Falls(plus(logic, term, -least.min(0)));
                all.push(Candidate { component, effects: values.iter().map(effect).collect() });
            }
        }
    }
    all
}

/// The literals of one table, each with its truth before and after every step, at every tuple.
struct Sets<'a> {
    table: &'a Table,
    literals: Vec<(Term, Vec<u64>, Vec<u64>)>,
    /// The step that each position belongs to.
    steps: Vec<usize>,
}

impl<'a> Sets<'a> {
    fn new(logic: &mut Logic, language: &Language, table: &'a Table, steps: &[(World, World)]) -> Sets<'a> {
        let rows = |world| table.rows_of(logic, &language.atoms, world, &language.observe(logic, world), false);
        let positions = steps.iter().enumerate().flat_map(|(at, (before, after))| {
            rows(before).into_iter().zip(rows(after)).map(move |(before, after)| (at, before, after))
        });
        let (positions, mut literals) = (Vec::from_iter(positions), Vec::new());
        let mut simple = Vec::from_iter((0..table.formulas.len()).filter(|&column| table.costs[column] <= PLAIN + 2));
        simple.sort_by_key(|&column| table.costs[column]);
        for column in simple {
            let formula = table.formulas[column];
            let finite = logic.free_vars(formula).iter().all(|&var| logic.var_sort(var) != crate::logic::Sort::Int);
            for (literal, wanted) in [(formula, true), (logic.not(formula), false)] {
                let (mut before, mut after) =
                    (vec![0; positions.len().div_ceil(64)], vec![0; positions.len().div_ceil(64)]);
                for (at, (_, row_before, row_after)) in positions.iter().enumerate() {
                    for (row, bits) in [(row_before, &mut before), (row_after, &mut after)] {
                        if has(row, column) == wanted {
                            flip(bits, at);
                        }
                    }
                }
                let is_new = literals.iter().all(|(_, x, y)| (x, y) != (&before, &after));
                literals.extend((finite && is_new && !counts(logic, formula)).then_some((literal, before, after)));
            }
        }
        Sets { table, literals, steps: positions.into_iter().map(|(step, ..)| step).collect() }
    }

    /// The sets of one literal, or of two, that shrink in some open step and grow in none.
    fn candidates(&self, logic: &mut Logic, open: &[bool], pairs: bool) -> Vec<Candidate> {
        let mut mask = vec![0; self.steps.len().div_ceil(64)];
        (0..self.steps.len()).filter(|&at| open[self.steps[at]]).for_each(|at| flip(&mut mask, at));
        let mut found = Vec::new();
        for (at, first) in self.literals.iter().enumerate() {
            for second in &self.literals[if pairs { 0..at } else { at..at + 1 }] {
                let both = |word: usize| (first.1[word] & second.1[word], first.2[word] & second.2[word]);
                let (left, entered) = (|word| both(word).0 & !both(word).1, |word| both(word).1 & !both(word).0);
                let somewhere =
                    |change: &dyn Fn(usize) -> u64| (0..mask.len()).any(|word| change(word) & mask[word] != 0);
                if somewhere(&entered) || !somewhere(&left) {
                    continue;
                }
                let mut effects = vec![Effect::Keeps; open.len()];
                for (change, effect) in [(&left as &dyn Fn(usize) -> u64, Effect::Lowers), (&entered, Effect::Raises)] {
                    columns(&Vec::from_iter((0..mask.len()).map(change)))
                        .for_each(|at| effects[self.steps[at]] = effect);
                }
                let formula = logic.and([first.0, second.0]);
                let vars = self.table.vars.iter().copied().filter(|var| logic.free_vars(formula).contains(var));
                found.push(Candidate { component: Component::Shrinks(vars.collect(), formula), effects });
            }
        }
        found
    }
}

//! The synchronous step of the counter system.
//!
//! Local states with the same moves form a group. A flow is the number of a group's processes that go to one target;
//! it can be positive only if a guard of that move holds. This is exact, since a guard reads no process's own values.

use std::collections::BTreeMap;

use throng_model::{ActionId, Binder, Bound, Definition, Expr, Kind, Name, Op, Pattern, Span, Value};

use crate::formula::{Atom, Formula, Time};
use crate::local::Moves;
use crate::lower::{Lowering, is_zero, sum};

/// A name spares evaluating a guard twice, but each is one more binder around the whole step.
const MOST_NAMED_GUARDS: usize = 64;

/// Names for the values that a step computes or chooses. Each layer sees those before it.
#[derive(Default)]
struct Layers {
    guards: Vec<Bound>,
    limits: Vec<Bound>,
    flows: Vec<Bound>,
}

/// Whether `number` is that of an option that holds, counting from `first`. It is found by halving, since the question
/// is asked for each number.
fn numbered(number: &Expr, first: usize, options: &[Expr]) -> Expr {
    let span = number.span;
    let given =
        |op, bound: usize, rest| Expr::all([number.clone().binary(op, Expr::int(bound as i64, span)), rest], span);
    match options {
        [] => Expr::bool(false, span),
        [only] => given(Op::Equal, first, only.clone()),
        _ => {
            let (low, high) = options.split_at(options.len() / 2);
            let middle = first + low.len();
            let (low, high) = (numbered(number, first, low), numbered(number, middle, high));
            Expr::any([given(Op::Less, middle, low), given(Op::GreaterEqual, middle, high)], span)
        }
    }
}

impl<'a> Lowering<'a> {
    /// The next-state relation. It also adds the model's cases.
    pub fn step(&mut self) -> Expr {
        let span = self.system.cases.first().map_or(Span::NONE, |case| case.1);
        let mut layers = Layers::default();
        let (shared, guards) = self.guards(&mut layers, span);
        let mut conjuncts = Vec::new();
        let mut arrivals = vec![Vec::new(); self.counts.len()];
        let mut users = vec![Vec::new(); guards.len()];
        for (moves, size) in self.groups(span) {
            let mut flows = Vec::new();
            for (&target, options) in moves {
                let open = Expr::any(options.iter().map(|&guard| guards[guard].clone()), span);
                let flow = if moves.len() == 1 {
                    conjuncts.push(Expr::any([open, is_zero(size.clone())], span));
                    size.clone()
                } else {
                    let limit = Expr::conditional(open, size.clone(), Expr::int(0, span), span);
                    let limit = self.name("limit", Expr::op(Op::SetOf, [limit], span), &mut layers.limits);
                    self.name("flow", Expr::op(Op::Interval, [Expr::int(0, span), limit], span), &mut layers.flows)
                };
                arrivals[target].push(flow.clone());
                options.iter().for_each(|&guard| users[guard].push(flow.clone()));
                flows.push(flow);
            }
            if moves.len() != 1 {
                conjuncts.push(size.binary(Op::Equal, sum(flows, span)));
            }
        }
        let moving = conjuncts.len();
        let arrive = |(count, flows): (&Expr, Vec<Expr>)| count.clone().primed().binary(Op::Equal, sum(flows, span));
        conjuncts.extend(self.counts.iter().zip(arrivals).map(arrive));
        conjuncts.extend(self.assertion().into_iter().map(Expr::primed));

        let mut uses = vec![Vec::new(); self.system.cases.len()];
        for ((guard, holds), flows) in self.machine.guards.iter().zip(guards).zip(users) {
            uses[guard.case].push(Expr::all([holds, is_zero(sum(flows, span)).negated()], span));
        }
        let used: Vec<_> = uses.into_iter().map(|ways| Expr::any(ways, span)).collect();
        let wanted = self.local("case", span);
        let any_case = is_zero(Expr::local(wanted, span));
        conjuncts.push(Expr::any([any_case, numbered(&Expr::local(wanted, span), 1, &used)], span));
        let action = self.model.add_action(Name { name: "step".into(), span });
        conjuncts.insert(moving, self.label(action, used, span));

        let within = |body, bounds: Vec<Bound>| match bounds.is_empty() {
            true => body,
            false => Expr::new(Kind::Bind(Binder::Exists, bounds, body), span),
        };
        let body = [layers.flows, layers.limits, layers.guards].into_iter().fold(Expr::all(conjuncts, span), within);
        let body = Expr::new(Kind::Relation(self.variables(), Expr::all([shared, body], span)), span);
        let id = self.model.add_definition(Definition { name: "step".into(), span, parameters: vec![wanted], body });
        let step_with = |case: usize| Expr::new(Kind::Call(id, vec![Expr::int(case as i64, span)]), span);
        self.model.cases = (0..self.system.cases.len()).map(|case| self.case(case, step_with(case + 1))).collect();
        // The inner mark is passed over if it has to wait for the last variable.
        Expr::new(Kind::Action(action, Vec::new(), step_with(0)), span)
    }

    fn name(&mut self, name: &str, domain: Expr, layer: &mut Vec<Bound>) -> Expr {
        let (local, span) = (self.local(name, domain.span), domain.span);
        layer.push(Bound { pattern: Pattern::Name(local), domain: Some(domain) });
        Expr::local(local, span)
    }

    /// What every step needs, since some process takes some case, and the rest of each guard.
    fn guards(&mut self, layers: &mut Layers, span: Span) -> (Expr, Vec<Expr>) {
        let all = &self.machine.guards;
        let Some(first) = all.first() else { return (Expr::bool(false, span), Vec::new()) };
        let common = first.formula.keeping(|part| all.iter().all(|guard| guard.formula.conjuncts().contains(part)));
        let rests: Vec<_> =
            all.iter().map(|one| one.formula.keeping(|part| !common.conjuncts().contains(part))).collect();
        let chooses = rests.iter().any(|rest| rest.mentions(&|atom| matches!(atom, Atom::Integer(_, Time::Next))));
        let some_guard = if chooses { Formula::any(rests.iter().cloned()) } else { Formula::TRUE };
        let mut names: BTreeMap<&Formula, Expr> = BTreeMap::new();
        for (rest, guard) in rests.iter().zip(all) {
            names.entry(rest).or_insert_with(|| match self.expr(rest, self.system.cases[guard.case].1) {
                holds if holds.as_bool().is_some() || layers.guards.len() == MOST_NAMED_GUARDS => holds,
                holds => self.name("guard", Expr::op(Op::SetOf, [holds], span), &mut layers.guards),
            });
        }
        (self.expr(&Formula::all([common, some_guard]), span), rests.iter().map(|rest| names[rest].clone()).collect())
    }

    /// Each group's moves and its number of processes. Those with few moves come last, where a search repeats most.
    fn groups(&self, span: Span) -> Vec<(&'a Moves, Expr)> {
        let mut members: BTreeMap<&Moves, Vec<Expr>> = BTreeMap::new();
        for (state, count) in self.machine.states.iter().zip(&self.counts) {
            members.entry(&state.moves).or_default().push(count.clone());
        }
        let mut groups: Vec<_> = members.into_iter().map(|(moves, counts)| (moves, sum(counts, span))).collect();
        groups.sort_by_key(|(moves, _)| std::cmp::Reverse(moves.len()));
        groups
    }

    /// Names a step after the set of the cases that allow its moves.
    fn label(&mut self, action: ActionId, used: Vec<Expr>, span: Span) -> Expr {
        let numbers = Expr::literal(Value::set((1..=used.len() as i64).map(Value::Int)), span);
        let case = self.local("case", span);
        let is_used = Expr::op(Op::Tuple, used, span).binary(Op::Apply, Expr::local(case, span));
        let cases = Expr::bind(Binder::Filter, case, numbers, is_used, span);
        Expr::new(Kind::Action(action, vec![cases], Expr::bool(true, span)), span)
    }

    /// Whether `step`, a step with the case, is possible. What is cheap to test comes first.
    fn case(&self, case: usize, step: Expr) -> throng_model::Formula {
        let span = self.system.cases[case].1;
        let way = |(number, guard): (usize, &crate::local::Guard)| {
            let states = self.machine.states.iter().zip(&self.counts);
            let sources = states.filter(|(state, _)| state.moves.values().any(|guards| guards.contains(&number)));
            let somebody = is_zero(sum(sources.map(|(_, count)| count.clone()), span)).negated();
            Expr::all([somebody, self.expr(&guard.formula.keeping(|part| !part.mentions(&Atom::is_next)), span)], span)
        };
        let ways = self.machine.guards.iter().enumerate().filter(|(_, guard)| guard.case == case).map(way);
        let expr = Expr::new(Kind::And(vec![Expr::any(ways, span), Expr::new(Kind::Enabled(step), span)]), span);
        throng_model::Formula { name: format!("case {}", case + 1), expr }
    }
}

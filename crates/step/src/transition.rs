//! Turns transitions into actions that give every variable its next value, cell by cell.

use throng_model::{
    Binder, Bound, Definition, Diagnostic, Expr, Kind, Name, Notation, Op, Pattern, Span, Temporal, Update, VariableId,
};

use crate::Step;
use crate::scope::{Builder, ScopeId};
use crate::syntax::{Fairness, Group, Transition};
use crate::types::Ty;
use crate::typing::{Typed, compared};

/// How many combinations of groups exported namesakes may have.
const ALTERNATIVE_LIMIT: usize = 4096;

/// One instance's transition.
pub struct Part<'a> {
    name: String,
    written: &'a Transition,
    alternatives: Vec<Alternative>,
}

#[derive(Clone, Default)]
struct Alternative {
    guards: Vec<Expr>,
    assignments: Vec<(Expr, Typed)>,
    relations: Vec<Expr>,
    /// The variables and cells that are primed, or listed in `modvar`.
    chosen: Vec<Expr>,
}

/// The variable of a place, and the indices that lead from it.
fn path(place: &Expr) -> (VariableId, Vec<Expr>) {
    match &place.kind {
        Kind::Op(Op::Apply, operands) => {
            let (variable, mut indices) = path(&operands[0]);
            indices.push(operands[1].clone());
            (variable, indices)
        }
        Kind::Variable(id) => (*id, Vec::new()),
        _ => unreachable!("only variables and cells are assigned or primed"),
    }
}

fn replace_primes(expr: &Expr, value: &impl Fn(&Expr) -> Expr) -> Expr {
    match &expr.kind {
        Kind::Prime(place) => value(place),
        _ => expr.map_children(&mut |child| replace_primes(child, value)),
    }
}

/// A step is searched along disjunctions and existentials, but these are only to be tested.
fn tested(formula: &Expr) -> Expr {
    let test = |part: &Expr| match part.kind {
        Kind::Or(_) | Kind::Implies(..) | Kind::Bind(..) | Kind::Call(..) => {
            part.clone().binary(Op::Equivalent, Expr::bool(true, part.span))
        }
        _ => part.clone(),
    };
    Expr::all(formula.conjuncts().iter().map(test), formula.span)
}

impl Part<'_> {
    pub fn changes(&self) -> impl Iterator<Item = VariableId> {
        let places = |one: &Alternative| {
            one.assignments.iter().map(|pair| &pair.0).chain(&one.chosen).map(path).collect::<Vec<_>>()
        };
        self.alternatives.iter().flat_map(places).map(|path| path.0)
    }
}

impl<'a> Builder<'a> {
    pub fn part(&mut self, scope: ScopeId, written: &'a Transition) -> Part<'a> {
        let name = format!("{}{}", self.scopes[scope].prefix, written.name.name);
        Part {
            name,
            written,
            alternatives: written.groups.iter().map(|group| self.alternative(scope, group)).collect(),
        }
    }

    /// Two places or formulas that are spelt alike are the same.
    fn spelling(&self, expr: &Expr) -> String {
        Step.formula(&self.model, expr)
    }

    fn alternative(&mut self, scope: ScopeId, group: &'a Group) -> Alternative {
        let guards = group.enable.iter().map(|guard| self.in_state(scope, guard, &Ty::Bool).expr).collect();
        let mut this = Alternative { guards, ..Alternative::default() };
        for (target, value) in &group.assignments {
            let place = self.target(scope, target);
            let value = self.in_state(scope, value, &place.ty);
            if place.ty == Ty::Unknown {
                continue;
            }
            let spelling = self.spelling(&place.expr);
            if let Some((first, _)) = this.assignments.iter().find(|earlier| self.spelling(&earlier.0) == spelling) {
                let error = Diagnostic::error(
                    "assigned-twice",
                    target.span,
                    format!("`{}` is assigned twice", self.model.sources.text(target.span)),
                );
                self.report(error.note(first.span, "first assigned here"));
            }
            this.assignments.push((place.expr, value));
        }
        for term in &group.relations {
            let relation = self.of_type(scope, term, &Ty::Bool);
            let relation = self.without_time(relation, term.span).expr;
            relation.contains(&mut |inner| {
                if let Kind::Prime(place) = &inner.kind {
                    this.chosen.push(place.clone());
                }
                false
            });
            this.relations.push(relation);
        }
        for term in &group.may_change {
            let cells = self.target(scope, term).scalars().into_iter();
            this.chosen.extend(cells.filter(|cell| cell.ty != Ty::Unknown).map(|cell| cell.expr));
        }
        this
    }

    /// The next-state relation and the fairness conditions.
    pub fn actions(&mut self, parts: Vec<Part<'a>>) -> (Expr, Vec<Expr>) {
        let (mut steps, mut fairness) = (Vec::new(), Vec::new());
        for Part { name, written, alternatives } in self.synchronised(parts) {
            let span = written.name.span;
            let mut define = |alternative| {
                let (name, body) = (name.clone(), self.action(alternative, span));
                let id = self.model.add_definition(Definition { name, span, parameters: Vec::new(), body });
                Expr::new(Kind::Call(id, Vec::new()), span)
            };
            let actions: Vec<_> = alternatives.iter().map(&mut define).collect();
            fairness.extend(self.fairness(written.fairness, &actions, &alternatives, span));
            let action = Expr::any(actions, span);
            steps.push(Expr::new(Kind::Action(self.model.add_action(Name { name, span }), Vec::new(), action), span));
        }
        (Expr::any(steps, Span::NONE), fairness)
    }

    /// Merges exported namesakes into one transition that takes a group of each.
    fn synchronised(&mut self, parts: Vec<Part<'a>>) -> Vec<Part<'a>> {
        let mut merged: Vec<Part> = Vec::new();
        let mut seen = std::collections::BTreeMap::new();
        for mut part in parts {
            let Transition { name, exported, fairness, .. } = part.written;
            if let Some(first) = seen.insert(part.name.clone(), name.span) {
                self.duplicate(name, first);
            }
            if *exported {
                part.name = name.name.clone();
            }
            let Some(first) =
                merged.iter_mut().find(|other| *exported && other.written.exported && other.name == part.name)
            else {
                merged.push(part);
                continue;
            };
            if first.written.fairness != *fairness {
                let error = Diagnostic::error(
                    "fairness",
                    name.span,
                    format!("the exported transitions `{}` differ in fairness", name.name),
                );
                self.report(error.note(first.written.name.span, "the first of them"));
            }
            if first.alternatives.len() * part.alternatives.len() > ALTERNATIVE_LIMIT {
                self.error(
                    "too-large",
                    name.span,
                    format!("`{}` has more than {ALTERNATIVE_LIMIT} combinations of groups", name.name),
                );
                continue;
            }
            let both = |a: &Alternative, b: &Alternative| Alternative {
                guards: [&a.guards[..], &b.guards].concat(),
                assignments: [&a.assignments[..], &b.assignments].concat(),
                relations: [&a.relations[..], &b.relations].concat(),
                chosen: [&a.chosen[..], &b.chosen].concat(),
            };
            first.alternatives =
                first.alternatives.iter().flat_map(|a| part.alternatives.iter().map(|b| both(a, b))).collect();
        }
        merged
    }

    fn type_at(&self, variable: VariableId, depth: usize) -> Ty {
        let inner = |ty: Ty, _| if let Ty::Array(_, cell) = ty { *cell } else { Ty::Unknown };
        (0..depth).fold(self.types[variable.index()].clone(), inner)
    }

    fn action(&mut self, alternative: &Alternative, span: Span) -> Expr {
        let mut writes: Vec<_> =
            alternative.assignments.iter().map(|(place, value)| (place.clone(), value.expr.clone())).collect();
        let mut values: std::collections::BTreeMap<_, _> =
            writes.iter().map(|(place, value)| (self.spelling(place), value.clone())).collect();
        let mut choices = Vec::new();
        for place in &alternative.chosen {
            let (spelling, (variable, indices)) = (self.spelling(place), path(place));
            values.entry(spelling.clone()).or_insert_with(|| {
                let local = self.model.add_local(Name { name: format!("{spelling}'"), span: place.span });
                let domain = self.type_at(variable, indices.len()).declared(place.span).members(place.span);
                choices.push(Bound { pattern: Pattern::Name(local), domain: Some(domain) });
                writes.push((place.clone(), Expr::local(local, place.span)));
                Expr::local(local, place.span)
            });
        }
        let next_value = |place: &Expr| values[&self.spelling(place)].clone();
        let relations = alternative.relations.iter().map(|relation| replace_primes(relation, &next_value));
        let agreements =
            writes.iter().enumerate().flat_map(|(at, a)| writes[..at].iter().map(move |b| agreement(a, b)));
        let conditions = Expr::all(relations.chain(agreements), span);
        let mut rest = vec![if choices.is_empty() { tested(&conditions) } else { conditions }];
        rest.extend(self.range_checks(alternative, &writes));
        rest.extend(self.updates(&writes, span));
        let mut rest = Expr::all(rest, span);
        if !choices.is_empty() {
            rest =
                Expr::new(Kind::Relation(Vec::new(), Expr::new(Kind::Bind(Binder::Exists, choices, rest), span)), span);
        }
        Expr::all(alternative.guards.iter().map(tested).chain([rest]), span)
    }

    fn range_checks(&self, alternative: &Alternative, writes: &[(Expr, Expr)]) -> Vec<Expr> {
        let check = |value: &Expr, ty: &Ty, what: String| {
            let (span, text) = (value.span, format!("{what} is outside `{ty}`: it is "));
            let inside = value.clone().binary(Op::In, ty.declared(span).members(span));
            Expr::conditional(
                inside,
                Expr::bool(true, span),
                Expr::fail(&self.model.symbols, &text, [value.clone()], span),
                span,
            )
        };
        let mut checks = Vec::new();
        for (variable, indices) in writes.iter().map(|write| path(&write.0)) {
            for (depth, index) in indices.iter().enumerate() {
                if let Ty::Array(keys, _) = self.type_at(variable, depth)
                    && index.as_literal().is_none_or(|key| !keys.includes(&Ty::of(key)))
                {
                    checks.push(check(index, &keys, format!("the index into `{}`", self.model[variable].name)));
                }
            }
        }
        for (place, value) in &alternative.assignments {
            let (variable, indices) = path(place);
            let target = Typed::leaf(place.clone(), self.type_at(variable, indices.len()));
            for (cell, value) in
                target.scalars().iter().zip(value.scalars()).filter(|(cell, value)| !cell.ty.includes(&value.ty))
            {
                checks.push(check(&value.expr, &cell.ty, format!("the new value of `{}`", self.spelling(&cell.expr))));
            }
        }
        checks
    }

    fn updates(&mut self, writes: &[(Expr, Expr)], span: Span) -> Vec<Expr> {
        let (mut updates, mut kept) = (Vec::new(), Vec::new());
        for id in (0..self.types.len() as u32).map(VariableId) {
            let variable = Expr::new(Kind::Variable(id), span);
            let own = writes.iter().map(|(place, value)| (path(place), value)).filter(|write| write.0.0 == id);
            let (whole, cells): (Vec<_>, Vec<_>) = own.partition(|write| write.0.1.is_empty());
            let value = match whole.first() {
                Some(write) => write.1.clone(),
                None if cells.is_empty() => {
                    kept.push(variable);
                    continue;
                }
                None => {
                    let old = self.model.add_local(Name { name: "@".into(), span });
                    let cells = cells.into_iter().map(|((_, path), value)| Update { path, old, value: value.clone() });
                    Expr::new(Kind::Except(variable.clone(), cells.collect()), span)
                }
            };
            updates.push(variable.primed().binary(Op::Equal, value));
        }
        updates.extend(kept.into_iter().map(|variable| Expr::new(Kind::Unchanged(variable), span)));
        updates
    }

    /// In STeP a step that changes nothing can take a transition, so where one can, idling is fair to it.
    fn fairness(&self, fairness: Fairness, actions: &[Expr], alternatives: &[Alternative], span: Span) -> Option<Expr> {
        let temporal = |operator, operands| Expr::new(Kind::Temporal(operator, operands), span);
        let variables = (0..self.types.len() as u32).map(|id| Expr::new(Kind::Variable(VariableId(id)), span));
        let variables = Expr::op(Op::Tuple, variables, span);
        let idles =
            Expr::any(alternatives.iter().filter(|one| !self.surely_changes(one)).map(|one| idles(one, span)), span);
        match fairness {
            Fairness::None => None,
            Fairness::Just => {
                let urgent = |action: &Expr| Expr::all([tested(&idles.clone().negated()), action.clone()], span);
                Some(temporal(Temporal::WeakFairness, vec![Expr::any(actions.iter().map(urgent), span), variables]))
            }
            Fairness::Compassionate => {
                let often = temporal(Temporal::Always, vec![temporal(Temporal::Eventually, vec![idles.clone()])]);
                let strong = temporal(Temporal::StrongFairness, vec![Expr::any(actions.to_vec(), span), variables]);
                Some(if idles.as_bool() == Some(false) { strong } else { Expr::any([strong, often], span) })
            }
        }
    }

    /// Whether an assignment adds a constant, or contradicts the guard.
    fn surely_changes(&self, alternative: &Alternative) -> bool {
        alternative.assignments.iter().any(|(place, Typed { expr: value, .. })| {
            let is_place = |expr: &Expr| self.spelling(expr) == self.spelling(place);
            let differs = |old: &Expr| old.as_literal().zip(value.as_literal()).is_some_and(|(old, new)| old != new);
            let contradicts = |test: &Expr| match &test.kind {
                Kind::Op(Op::Equal, sides) => is_place(&sides[0]) && differs(&sides[1]),
                Kind::Op(Op::Not, inner) => is_place(&inner[0]) && value.as_bool() == Some(true),
                _ => is_place(test) && value.as_bool() == Some(false),
            };
            match &value.kind {
                Kind::Op(Op::Add | Op::Subtract, terms) => {
                    is_place(&terms[0]) && terms[1].as_int().is_some_and(|by| by != 0)
                }
                _ => alternative.guards.iter().flat_map(Expr::conjuncts).any(contradicts),
            }
        })
    }
}

/// When the alternative allows a step that changes nothing.
fn idles(alternative: &Alternative, span: Span) -> Expr {
    let relations = alternative.relations.iter().map(|relation| replace_primes(relation, &Expr::clone));
    let kept = alternative.assignments.iter().map(|(place, value)| place.clone().binary(Op::Equal, value.expr.clone()));
    Expr::all(alternative.guards.iter().cloned().chain(relations).chain(kept), span)
}

/// Two writes that meet in a cell must give it one value.
fn agreement(a: &(Expr, Expr), b: &(Expr, Expr)) -> Expr {
    let span = a.0.span;
    let mut both = [a, b].map(|(place, value)| (path(place), value));
    both.sort_by_key(|write| write.0.1.len());
    let [((outer, short), whole), ((inner, long), part)] = both;
    let apart = short.iter().zip(&long).map(|(i, j)| compared(Op::Equal, vec![i.clone(), j.clone()], span).negated());
    let apart: Vec<_> = apart.collect();
    if outer != inner || apart.iter().any(|test| test.as_bool() == Some(true)) {
        return Expr::bool(true, span);
    }
    let cell = long.iter().skip(short.len()).fold(whole.clone(), |array, index| array.binary(Op::Apply, index.clone()));
    Expr::any(apart.into_iter().chain([compared(Op::Equal, vec![cell, part.clone()], span)]), span)
}

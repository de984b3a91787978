//! The proof as the user reads it: lemmas in the model's terms, and what the result rests on.

use hashbrown::HashSet;
use throng_model::{Binder, Expr, Formula, Kind, LocalId, Model, Op, Proof, Span, Temporal};

use super::infer::{Component, Ranking};
use super::lower::{Freedom, freedoms};
use super::problem::Problem;
use super::raise::Raiser;
use crate::logic::{Logic, Term};

pub struct Presenter<'a> {
    model: &'a Model,
    pub proof: Proof,
    /// The lemmas and the sources of those that are already in the proof.
    shown: HashSet<Term>,
    sources: HashSet<usize>,
    ranked: HashSet<String>,
}

impl<'a> Presenter<'a> {
    pub fn new(model: &'a Model) -> Presenter<'a> {
        let proof = Proof { assumptions: assumptions(model), ..Proof::default() };
        Presenter { model, proof, shown: HashSet::new(), sources: HashSet::new(), ranked: HashSet::new() }
    }

    fn raiser<'b>(&'b mut self, logic: &'b mut Logic, problem: &'b Problem) -> Raiser<'b> {
        Raiser { model: self.model, problem, logic, locals: &mut self.proof.locals, scope: Vec::new() }
    }

    /// Adds the lemmas that prove one problem of the property `name`. They hold wherever `given` does.
    pub fn add_lemmas(&mut self, logic: &mut Logic, name: &str, problem: &Problem, lemmas: &[Term], given: Term) {
        let conditional = problem.premise != Term::TRUE || !problem.bound.is_empty();
        let (mut formulas, mut unspoken, mut sources) = (Vec::new(), 0, HashSet::new());
        let known = Vec::from_iter(problem.bound.iter().map(|(local, _)| *local));
        for &lemma in lemmas.iter().filter(|&&lemma| conditional || self.shown.insert(lemma)).collect::<Vec<_>>() {
            let source = problem.hints.iter().filter(|hint| hint.formula == lemma).find_map(|hint| hint.source.clone());
            let sources = if conditional { &mut sources } else { &mut self.sources };
            match source.filter(|source| is_closed(source, &known)) {
                Some(source) => formulas.extend(sources.insert(source.address()).then_some(source)),
                None => match self.raiser(logic, problem).term(lemma) {
                    Some(formula) => formulas.push(formula),
                    None => unspoken += 1,
                },
            }
        }
        let (given, premise) =
            (self.raiser(logic, problem).term(given), self.raiser(logic, problem).term(problem.premise));
        if conditional && !formulas.is_empty() {
            let (count, always) =
                (formulas.len(), Kind::Temporal(Temporal::Always, vec![Expr::all(formulas, Span::NONE)]));
            let claim = premise.map(|premise| implies(premise, Expr::new(always, Span::NONE)));
            let bind = |claim, (local, set): &(LocalId, Expr)| {
                Expr::bind(Binder::Forall, *local, set.clone(), claim, Span::NONE)
            };
            formulas = Vec::from_iter(
                claim.map(|claim| problem.bound.iter().rfold(claim, bind)).filter(|it| is_closed(it, &[])),
            );
            unspoken += if formulas.is_empty() { count } else { 0 };
        }
        for formula in formulas {
            let expr = given.clone().map_or(formula.clone(), |given| implies(given, formula));
            self.proof.lemmas.push(Formula { name: self.lemma_name(), expr });
        }
        if unspoken > 0 {
            let lemmas = if unspoken == 1 { "1 more lemma".into() } else { format!("{unspoken} more lemmas") };
            self.proof
                .remarks
                .push(format!("`{name}` needs {lemmas} about the run so far, which only the certificate shows"));
        }
    }

    fn lemma_name(&self) -> String {
        let taken = self.model.definitions.iter().map(|it| &it.name).chain(self.proof.lemmas.iter().map(|it| &it.name));
        let taken = Vec::from_iter(taken);
        (1..).map(|number| format!("Lemma{number}")).find(|name| !taken.contains(&name)).unwrap_or_default()
    }

    pub fn add_ranking(&mut self, logic: &mut Logic, name: &str, problem: &Problem, ranking: &Ranking) {
        // The cases in which a range is empty come later, and have little to tell.
        if !self.ranked.insert(name.into()) {
            return;
        }
        let mut raiser = self.raiser(logic, problem);
        let component = |component: &Component| match component {
            &Component::Falls(number) => raiser.term(number),
            Component::Shrinks(vars, formula) if !vars.is_empty() => {
                Some(Expr::op(Op::Cardinality, [raiser.set(vars, *formula)?], Span::NONE))
            }
            &Component::Shrinks(_, formula) => Some(Expr::conditional(
                raiser.term(formula)?,
                Expr::int(1, Span::NONE),
                Expr::int(0, Span::NONE),
                Span::NONE,
            )),
        };
        let tuple = ranking.components.iter().map(component).collect::<Option<Vec<_>>>().filter(|all| !all.is_empty());
        self.proof
            .rankings
            .extend(tuple.map(|all| Formula { name: name.into(), expr: Expr::op(Op::Tuple, all, Span::NONE) }));
        let steps = match (ranking.components.is_empty(), ranking.strict) {
            (true, true) => "any step reaches it",
            (false, true) => "every step lowers the ranking",
            (_, false) => "it lowers the ranking, which no step raises",
        };
        self.proof.remarks.push(format!("`{name}`: until the goal is reached, a fair action is enabled, and {steps}"));
    }
}

fn implies(premise: Expr, conclusion: Expr) -> Expr {
    if premise.as_bool() == Some(true) { conclusion } else { Expr::new(Kind::Implies(premise, conclusion), Span::NONE) }
}

/// Whether the expression binds all its local names, save the `known` ones.
fn is_closed(expr: &Expr, known: &[LocalId]) -> bool {
    let mut bound = known.to_vec();
    !expr.contains(&mut |part| {
        match &part.kind {
            Kind::Local(local, _) => return !bound.contains(local),
            Kind::Bind(_, bounds, _) => bound.extend(bounds.iter().flat_map(|it| it.pattern.locals())),
            Kind::Let(values, _) => bound.extend(values.iter().map(|(local, _)| local)),
            Kind::Lambda(locals, _) => bound.extend(locals),
            Kind::Except(_, updates) => bound.extend(updates.iter().map(|update| update.old)),
            _ => {}
        }
        false
    })
}

fn assumptions(model: &Model) -> Vec<String> {
    let text = |expr: &Expr| match (
        Vec::from_iter(model.sources.text(expr.span).split_whitespace()).join(" "),
        expr.as_literal(),
    ) {
        (_, Some(value)) => value.to_string(),
        (text, None) => text,
    };
    let about = |(parameter, freedom): (&throng_model::Parameter, Freedom)| {
        let name = &parameter.name;
        Some(match freedom {
            Freedom::Equal(value) if parameter.value.is_some() => format!("{name} = {} (fixed)", text(&value)),
            Freedom::Number => format!("{name} is any natural number"),
            Freedom::Set => format!(
                "{name} is any non-empty finite set of new model values, or of integers if they are computed with"
            ),
            Freedom::Family(base) => format!("{name} is any non-empty set of subsets of {}", text(&base)),
            Freedom::Opaque => format!("{name} is a model value of its own"),
            Freedom::Equal(_) | Freedom::Member(_) => return None,
        })
    };
    let parameters = model.parameters.iter().zip(freedoms(model)).filter_map(about);
    let overrides = model.overrides.iter().map(|text| format!("{text} (fixed)"));
    parameters.chain(overrides).chain(model.assumptions.iter().map(|assumption| text(&assumption.expr))).collect()
}

//! The syntax tree to a `Model`: names are resolved and types are checked on the way.

mod declarations;
mod formula;
mod term;
mod transition;

use std::collections::{HashMap, HashSet};

use throng_model::{
    Behaviour, Diagnostic, Expr, Formula, Kind, Model, Op, ParameterId, Property, PropertyKind, Span, Value, VariableId,
};

use self::formula::Scope;
use crate::lexer::Token;
use crate::syntax::{Condition, File, Item};
use crate::{Options, Parsed, parser};

/// Every value of the type `proc`.
pub const PROC_VALUES: ParameterId = ParameterId(0);
pub const PROCESSES: ParameterId = ParameterId(1);
/// The variable that holds `#k` has this name, followed by k.
pub const NAMED_PROCESS: &str = "process_";

/// An index into `Lowerer::types`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Ty(usize);

const BOOL: Ty = Ty(0);
const INT: Ty = Ty(1);
const REAL: Ty = Ty(2);
const PROC: Ty = Ty(3);

struct TypeInfo<'a> {
    name: &'a str,
    declared: throng_model::Type,
    /// If the type is finite.
    values: Vec<Value>,
    /// Once a finite type is compared with `<`: for each value, the variable that holds its place in the order.
    ranks: Vec<VariableId>,
}

/// What a capitalised name stands for.
#[derive(Clone)]
enum Entity {
    Constructor(Value, Ty),
    Variable { id: VariableId, ty: Ty, arity: usize, constant: bool },
}

struct Lowerer<'a, 'm> {
    model: &'m mut Model,
    diagnostics: &'m mut Vec<Diagnostic>,
    /// The places and messages of the errors so far. A predicate repeats its errors at each use.
    reported: HashSet<(Span, String)>,
    types: Vec<TypeInfo<'a>>,
    names: HashMap<&'a str, Entity>,
    /// The names whose declarations had errors. Their uses add nothing to report.
    broken: Vec<&'a str>,
    predicates: Vec<&'a Condition<'a>>,
    number_procs: Option<u32>,
    /// The variables for `#1`, `#2` and so on, as far as the text uses them.
    named_processes: Vec<VariableId>,
    processes_are_ordered: bool,
    /// The formulas lowered so far, with predicates written out.
    size: usize,
}

pub fn lower<'a>(file: &'a File<'a>, options: &Options, model: &mut Model, diagnostics: &mut Vec<Diagnostic>) {
    let mut lowerer = Lowerer::declare(file, model, diagnostics);
    let (mut init, mut steps, mut unsafes) = (Vec::new(), Vec::new(), Vec::new());
    for item in &file.items {
        let done = match item {
            Item::Init(condition) => lowerer.init(condition).map(|formula| init.push(formula)),
            Item::Unsafe(condition) => {
                lowerer.claims(condition, unsafes.len(), options.split_unsafe).map(|claims| unsafes.extend(claims))
            }
            Item::Invariant(condition) => lowerer
                .claims(condition, lowerer.model.hints.len(), false)
                .map(|claims| lowerer.model.hints.extend(claims)),
            Item::Predicate(predicate) => lowerer.predicate(predicate),
            Item::Transition(transition) => lowerer.transition(transition).map(|step| steps.push(step)),
        };
        lowerer.report(done);
    }
    lowerer.report(one_init(file));
    for (name, value) in &options.set {
        let fixed = lowerer.fix_constant(name, value).map(|equation| init.push(equation));
        lowerer.report(fixed);
    }
    let chosen = lowerer.choose_properties(unsafes, &options.properties);
    lowerer.report(chosen);
    let sized = lowerer.size_sets(options).map(|facts| init.extend(facts));
    lowerer.report(sized);

    let variables: Vec<VariableId> = (0..lowerer.model.variables.len() as u32).map(VariableId).collect();
    let span = init.first().map_or(Span::NONE, |formula| formula.span);
    let places: Vec<_> = variables.iter().map(|&id| variable(id, lowerer.model[id].span)).collect();
    let next = Expr::new(Kind::Or(steps.into_iter().map(|step| step.finish(&places)).collect()), Span::NONE);
    let init = Expr::new(Kind::Relation(variables, Expr::all(init, span)), span);
    model.behaviour = Some(Behaviour { init, next, fairness: Vec::new() });
    model.search.ints = options.ints;
}

fn one_init(file: &File) -> Parsed<()> {
    let mut all = file.items.iter().filter_map(|item| if let Item::Init(init) = item { Some(init.head) } else { None });
    match (all.next(), all.next()) {
        (None, _) => Err(Diagnostic::error("init", file.end.unwrap_or(Span::NONE), "the model has no `init`").into()),
        (Some(first), Some(second)) => {
            Err(Diagnostic::error("init", second.span, "a second `init`").note(first.span, "the first is here").into())
        }
        _ => Ok(()),
    }
}

fn type_error(span: Span, message: impl Into<String>) -> Box<Diagnostic> {
    Diagnostic::error("type", span, message).into()
}

fn unknown<'k>(what: &str, name: Token, known: impl IntoIterator<Item = &'k str>) -> Box<Diagnostic> {
    Diagnostic::error("unknown-name", name.span, format!("unknown {what} `{}`", name.text))
        .suggest(name.text, known)
        .into()
}

fn variable(id: VariableId, span: Span) -> Expr {
    Expr::new(Kind::Variable(id), span)
}

fn set(id: ParameterId, span: Span) -> Expr {
    Expr::new(Kind::Parameter(id), span)
}

/// Each of `new` differs from those before it, and from all of `old`. No text says so, and no explanation should.
fn distinct(old: &[Expr], new: &[Expr]) -> Vec<Expr> {
    let pairs = new.iter().enumerate().flat_map(|(at, b)| old.iter().chain(&new[..at]).map(move |a| (a, b)));
    pairs.map(|(a, b)| Expr::op(Op::Equal, [a.clone(), b.clone()], Span::NONE).negated()).collect()
}

impl<'a> Lowerer<'a, '_> {
    fn report(&mut self, result: Parsed<()>) {
        if let Err(error) = result
            && !(error.code == "unknown-name" && self.broken.contains(&self.model.sources.text(error.span)))
            && self.reported.insert((error.span, error.message.clone()))
        {
            self.diagnostics.push(*error);
        }
    }

    fn predicate(&mut self, predicate: &'a Condition<'a>) -> Parsed<()> {
        let name = predicate.head;
        if self.predicates.iter().any(|known| known.head.text == name.text) {
            return Err(declarations::twice(name));
        }
        self.predicates.push(predicate);
        declarations::all_different(&predicate.parameters)
    }

    fn fix_constant(&mut self, name: &str, text: &str) -> Parsed<Expr> {
        let constants =
            self.names.iter().filter(|(_, entity)| matches!(entity, Entity::Variable { constant: true, .. }));
        let Some(&Entity::Variable { id, ty, constant: true, .. }) = self.names.get(name) else {
            let error = Diagnostic::error("option", Span::NONE, format!("`--set`: the model has no constant `{name}`"));
            return Err(error.suggest(name, constants.map(|(name, _)| *name)).into());
        };
        let term = parser::parse_term(self.model.sources.add(format!("--set {name}"), text), text)?;
        let value = self.term_of_type(&term, ty, &Scope::default())?;
        Ok(Expr::op(Op::Equal, [variable(id, term.span), value], term.span))
    }

    fn choose_properties(&mut self, mut claims: Vec<Formula>, wanted: &[String]) -> Parsed<()> {
        if !wanted.is_empty() {
            claims.extend(self.model.hints.iter().cloned());
            if let Some(name) = wanted.iter().find(|&name| claims.iter().all(|claim| claim.name != *name)) {
                let error = Diagnostic::error("option", Span::NONE, format!("the model has no property `{name}`"))
                    .help("the declarations are called `unsafe1`, `unsafe2`, ... and `invariant1`, ...");
                return Err(error.suggest(name, claims.iter().map(|claim| claim.name.as_str())).into());
            }
            claims.retain(|claim| wanted.contains(&claim.name));
            self.model.hints.retain(|hint| !wanted.contains(&hint.name));
        }
        if claims.is_empty() {
            self.diagnostics.push(Diagnostic::warning(
                "no-property",
                Span::NONE,
                "there is no `unsafe` declaration to check",
            ));
        }
        let property = |Formula { name, expr }| Property { name, kind: PropertyKind::Invariant, expr };
        self.model.properties = claims.into_iter().map(property).collect();
        Ok(())
    }
}

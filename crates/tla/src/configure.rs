//! Applies the `.cfg` and the command line to a resolved specification.

use hashbrown::HashSet;
use throng_model::{
    Behaviour, Binder, Diagnostic, Expr, Formula, Kind, Model, Op, Property, PropertyKind, Span, Type, Value,
};

use crate::config::{Assignment, Config, Replacement, Word};
use crate::level::{Level, Levels};
use crate::resolve::{Resolver, Target};
use crate::syntax::Parser;
use crate::syntax::ast::{self, Ident};
use crate::{Options, actions, behaviour, enabled, load};

pub fn apply(resolver: &mut Resolver, config: &Config, options: &Options) {
    for text in &options.assume {
        let assumption = from_option(resolver, "--assume", text);
        resolver.model.assumptions.extend(assumption);
    }
    // Levels are checked as written: an override may well put an action in the place of a constant operator.
    resolver.diagnostics.extend(Levels::check(&resolver.model, &resolver.theorems));
    let is_sound = !resolver.has_errors();
    let first_new = resolver.diagnostics.len();
    assign(resolver, config, options);
    if !resolver.has_errors() {
        enabled::translate(resolver);
    }
    let mut settings = Settings { resolver, config, levels: Levels::default() };
    settings.properties(options);
    settings.search();
    if is_sound {
        settings.constants(options);
        settings.behaviour(options);
    }
    let errors = settings.levels.errors;
    options.additions.apply(resolver);
    resolver.diagnostics.extend(errors);
    for error in resolver.diagnostics[first_new..].iter_mut().filter(|diagnostic| diagnostic.is_error()) {
        error.code = match error.code {
            "level" => "config-level",
            code if code.starts_with("config") => code,
            _ => "config-name",
        };
    }
    if options.prove {
        resolver.model.hints = hints(resolver);
    }
}

fn from_option(resolver: &mut Resolver, option: &str, written: &str) -> Option<Formula> {
    let text = load::add_text(&mut resolver.model, option, written);
    let parsed = Parser::new(text.file, &text.content, 0).whole(Parser::expression);
    let parsed = parsed.map_err(|error| resolver.diagnostics.push(*error)).ok()?;
    Some(Formula { name: written.trim().into(), expr: resolver.expression(&parsed) })
}

pub fn assign(resolver: &mut Resolver, config: &Config, options: &Options) {
    let is_given = |assignment: &Assignment| assignment.from_command_line;
    for name in &options.for_all {
        let text = load::add_text(&mut resolver.model, "--for-all", name);
        let name = Ident { name: name.as_str().into(), span: text.span(0, name.len()) };
        let is_constant = resolver.find(&name.name).is_some_and(|found| matches!(found.target, Target::Parameter(_)));
        let mut assignments = config.assignments.iter().filter(|assignment| assignment.name.name == name.name);
        if assignments.clone().any(is_given) {
            let message = format!("`{}` is both fixed by --set and freed by --for-all", name.name);
            resolver.diagnostics.push(Diagnostic::error("config-name", name.span, message));
        } else if !is_constant && assignments.next().is_none() {
            let error = Diagnostic::error("config-name", name.span, format!("`{}` is not a constant", name.name));
            let constants = resolver.model.parameters.iter().map(|constant| constant.name.as_str());
            resolver.diagnostics.push(error.suggest(&name.name, constants));
        }
    }
    let mut assigned = HashSet::new();
    let is_last =
        |given: &&Assignment| assigned.insert((given.name.name.clone(), given.module.clone().map(|m| m.name)));
    let last: Vec<_> = config.assignments.iter().rev().filter(is_last).collect();
    for assignment in last.into_iter().rev() {
        let is_freed = options.for_all.iter().any(|name| **name == *assignment.name.name);
        match (resolver.assigned(assignment), &assignment.replacement) {
            (Ok(meaning), replacement) if is_freed => {
                if let (Target::Parameter(id), Replacement::Value(Value::Int(_))) = (meaning.target, replacement) {
                    resolver.model.parameters[id.index()].declared = Some(Type::Int);
                }
            }
            (Ok(meaning), _) => {
                resolver.assign(assignment, &meaning);
                if !matches!(meaning.target, Target::Parameter(_)) {
                    resolver.model.overrides.push(assignment.describe(&resolver.model.sources));
                }
            }
            // `a = a` merely announces a model value.
            (Err(_), Replacement::Value(Value::Atom(atom)))
                if *atom.as_str() == *assignment.name.name && !is_given(assignment) => {}
            (Err(error), Replacement::Value(_) | Replacement::Table(_)) if !is_given(assignment) => {
                let message =
                    format!("`{}` is not in the specification, so its value is not used", assignment.name.name);
                resolver
                    .diagnostics
                    .push(Diagnostic { help: error.help, ..Diagnostic::warning("unused-value", error.span, message) });
            }
            (Err(mut error), _) => {
                let constants: Vec<_> = resolver.model.parameters.iter().map(|constant| &*constant.name).collect();
                error.help = error
                    .help
                    .or((!constants.is_empty()).then(|| format!("the constants are {}", constants.join(", "))));
                resolver.diagnostics.push(error);
            }
        }
    }
}

struct Settings<'a> {
    resolver: &'a mut Resolver,
    config: &'a Config,
    levels: Levels,
}

impl Settings<'_> {
    fn formula(&mut self, name: &ast::Expr, limit: Level, role: &str) -> Formula {
        let expr = self.resolver.expression(name);
        self.limit(&expr, limit, role);
        Formula { name: self.resolver.model.sources.text(name.span).into(), expr }
    }

    fn limit(&mut self, expr: &Expr, limit: Level, role: &str) {
        // Faults inside definitions were reported before the overrides were applied.
        let reported = self.levels.errors.len();
        self.levels.of(&self.resolver.model, expr);
        self.levels.errors.truncate(reported);
        self.levels.at_most(&self.resolver.model, limit, expr, role);
    }

    fn formulas(&mut self, word: Word, limit: Level, role: &str) -> Vec<Formula> {
        self.config.named(word).map(|name| self.formula(name, limit, role)).collect()
    }

    fn single(&mut self, word: Word, limit: Level, role: &str) -> Option<Expr> {
        self.formulas(word, limit, role).pop().map(|formula| formula.expr)
    }

    fn constants(&mut self, options: &Options) {
        for constant in self.resolver.model.parameters.clone() {
            match &constant.value {
                Some(value) => self.limit(value, Level::Constant, &format!("the value of `{}`", constant.name)),
                None if options.prove => {}
                None => {
                    let (name, span) = (constant.name, constant.span);
                    let error =
                        Diagnostic::error("config-constant", span, format!("the constant `{name}` has no value"));
                    let help =
                        format!("give it one with `--set {name}=VALUE`, or with `CONSTANT {name} = VALUE` in the .cfg");
                    self.resolver.diagnostics.push(error.help(help));
                }
            }
        }
        for Ident { name, span } in self.resolver.unset_operators().to_vec() {
            let error =
                Diagnostic::error("config-constant", span, format!("the constant operator `{name}` has no definition"));
            self.resolver
                .diagnostics
                .push(error.help(format!("name one with `CONSTANT {name} <- Definition` in the .cfg")));
        }
    }

    fn properties(&mut self, options: &Options) {
        let mut properties = Vec::new();
        if options.properties.is_empty() {
            let reported = self.levels.errors.len();
            let invariants = self.formulas(Word::Invariant, Level::State, "an invariant");
            self.levels.errors[reported..].iter_mut().for_each(|error| error.code = "config-invariant");
            properties.extend(invariants.into_iter().map(|formula| (formula, PropertyKind::Invariant)));
            let others = self.formulas(Word::Property, Level::Temporal, "a property");
            properties.extend(others.into_iter().map(|formula| (formula, PropertyKind::Temporal)));
        }
        let chosen = options.properties.iter().chain(&options.invariants);
        let chosen = chosen.filter_map(|name| from_option(self.resolver, "--property", name));
        properties.extend(chosen.map(|formula| (formula, PropertyKind::Invariant)).collect::<Vec<_>>());
        let mut levels = Levels::default();
        for (Formula { name, expr }, mut kind) in properties {
            match (levels.of(&self.resolver.model, &expr), kind) {
                (Level::Temporal, _) => kind = PropertyKind::Temporal,
                (Level::Action, _) if !self.levels.errors.iter().any(|error| error.span == expr.span) => {
                    let error =
                        Diagnostic::error("config-level", expr.span, format!("`{name}` is an action, not a property"));
                    self.resolver.diagnostics.push(error.help(format!("to check every step, use `[][{name}]_vars`")));
                }
                (Level::State, PropertyKind::Temporal) => {
                    let message = format!("as a PROPERTY, `{name}` is checked in the initial states alone");
                    let warning = Diagnostic::warning("initial-only", expr.span, message);
                    self.resolver.diagnostics.push(warning.help("to check every state, list it under INVARIANT"));
                }
                _ => {}
            }
            self.resolver.model.properties.push(Property { name, kind, expr });
        }
    }

    fn search(&mut self) {
        let mut search = std::mem::take(&mut self.resolver.model.search);
        search.check_deadlock = self.config.check_deadlock.unwrap_or(true);
        search.constraints = self.formulas(Word::Constraint, Level::State, "a CONSTRAINT");
        search.action_constraints = self.formulas(Word::ActionConstraint, Level::Action, "an ACTION_CONSTRAINT");
        search.symmetry = self.single(Word::Symmetry, Level::Constant, "a SYMMETRY");
        search.view = self.single(Word::View, Level::State, "a VIEW");
        search.alias = self.single(Word::Alias, Level::Action, "an ALIAS");
        search.postconditions = self.formulas(Word::Postcondition, Level::Action, "a POSTCONDITION");
        self.resolver.model.search = search;
        for formula in self.formulas(Word::Possible, Level::Action, "what is _POSSIBLE") {
            self.possible(formula);
        }
    }

    fn possible(&mut self, Formula { name, expr }: Formula) -> Option<()> {
        let (span, is_action) = (expr.span, self.levels.of(&self.resolver.model, &expr) == Level::Action);
        let key = Expr::literal(Value::Str(self.resolver.model.symbols.intern(&name)), span);
        let track = self.resolver.call_in("_Possible", "_Track", vec![expr, key.clone()], span)?;
        let check = self.resolver.call_in("_Possible", "_CheckName", vec![key], span)?;
        let search = &mut self.resolver.model.search;
        let constraints = if is_action { &mut search.action_constraints } else { &mut search.constraints };
        constraints.push(Formula { name: name.clone(), expr: track });
        search.postconditions.push(Formula { name, expr: check });
        Some(())
    }

    /// The definition with this conventional name, if there is one.
    fn conventional(&mut self, name: &str) -> Option<Expr> {
        let meaning = self.resolver.find(name).filter(|meaning| meaning.arities.is_empty())?;
        matches!(meaning.target, Target::Definition(..))
            .then(|| self.resolver.call(meaning.target, None, Vec::new(), meaning.site))
    }

    fn behaviour(&mut self, options: &Options) {
        let mut specification = self.single(Word::Specification, Level::Temporal, "a specification");
        let mut init = self.single(Word::Init, Level::State, "the initial predicate");
        let mut next = self.single(Word::Next, Level::Action, "the next-state action");
        let model = &self.resolver.model;
        let is_needed = !model.variables.is_empty() || !model.properties.is_empty();
        if specification.is_none() && init.is_none() && next.is_none() && is_needed && !options.as_tlc {
            specification = self.conventional("Spec");
            if specification.is_none() {
                (init, next) = (self.conventional("Init"), self.conventional("Next"));
            }
        }
        if self.resolver.has_errors() {
            return;
        }
        let behaviour = match (specification, init, next) {
            (Some(specification), None, None) => {
                behaviour::split(&self.resolver.model, &specification, &mut self.resolver.diagnostics)
            }
            (None, Some(init), Some(next)) => Some(Behaviour { init, next, fairness: Vec::new() }),
            (None, None, None) if !is_needed => None,
            (specification, init, next) => {
                let message = match (&specification, &init, &next) {
                    (Some(_), ..) => "the .cfg cannot have both SPECIFICATION and INIT or NEXT",
                    (_, Some(_), _) => "there is an initial predicate, but no next-state action",
                    (.., Some(_)) => "there is a next-state action, but no initial predicate",
                    _ => "nothing says how the variables behave",
                };
                let help = match self.config.found {
                    true => "name either a SPECIFICATION, or INIT and NEXT, in the .cfg",
                    false => "define `Spec`, or `Init` and `Next`; or name others in a .cfg",
                };
                let first_variable = self.resolver.model.variables.first().map_or(Span::NONE, |variable| variable.span);
                let span = init.or(next).map_or(first_variable, |expr| expr.span);
                return self
                    .resolver
                    .diagnostics
                    .push(Diagnostic::error("config-specification", span, message).help(help));
            }
        };
        self.resolver.model.behaviour = behaviour.map(|behaviour| Behaviour {
            next: actions::mark(self.resolver, &behaviour.next, options.as_tlc),
            ..behaviour
        });
    }
}

/// The specification's own state predicates.
fn hints(resolver: &Resolver) -> Vec<Formula> {
    let (model, mut levels) = (&resolver.model, Levels::default());
    let nullary = resolver.own_definitions.iter().filter(|&&id| model[id].parameters.is_empty());
    let formulas = nullary.map(|&id| Formula {
        name: model[id].name.clone(),
        expr: Expr::new(Kind::Call(id, Vec::new()), model[id].span),
    });
    formulas.filter(|hint| is_predicate(model, &hint.expr) && levels.of(model, &hint.expr) == Level::State).collect()
}

fn is_predicate<'a>(model: &'a Model, mut expr: &'a Expr) -> bool {
    for _ in 0..100 {
        expr = match &expr.kind {
            Kind::Call(id, _) => &model[*id].body,
            Kind::Let(_, body) | Kind::If(_, body, _) => body,
            Kind::Case(arms, _) => &arms[0].1,
            Kind::And(_) | Kind::Or(_) | Kind::Implies(..) | Kind::Enabled(_) | Kind::Literal(Value::Bool(_)) => {
                return true;
            }
            Kind::Bind(binder, ..) => return matches!(binder, Binder::Forall | Binder::Exists),
            Kind::Op(op, _) => {
                use Op::*;
                return matches!(
                    op,
                    Not | Equivalent | Equal | Less | LessEqual | Greater | GreaterEqual | In | SubsetEq | IsFiniteSet
                );
            }
            _ => break,
        };
    }
    false
}

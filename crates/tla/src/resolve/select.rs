//! Subexpression names, such as `Inv!2` and `Next!send(p)`.
//!
//! The selected part becomes a definition of its own, whose parameters are the names bound on the way to it.

use throng_model::{DefinitionId, Diagnostic, Expr, Kind, LocalId, Op, Span};

use super::Resolver;
use super::definition::{lambda, let_in};
use super::reference::Member;
use super::scope::Source;
use crate::syntax::ast::{self, Core, Declaration, Form, Ident, Quantifier, Selector, Step, Unit};

/// The way from a definition's body to one of its parts.
struct Way<'a> {
    part: ast::Expr,
    crossed: Vec<Crossing<'a>>,
}

enum Crossing<'a> {
    /// A name, with its argument if the selector gives one.
    Bound(Declaration, Option<&'a ast::Expr>),
    Let(Vec<Unit>),
}

impl<'a> Member<'a> {
    /// Follows the selectors, or gives the one that leads nowhere.
    fn way(&self) -> Result<(&Source, Way<'a>), &'a Step> {
        let source = self.meaning.source.as_ref().ok_or(&self.steps[1])?;
        let mut way = Way { part: source.definition.body.clone(), crossed: Vec::new() };
        way.cross(source.definition.parameters.clone(), &self.steps[0].arguments).ok_or(&self.steps[0])?;
        self.steps[1..].iter().try_for_each(|step| way.follow(step).ok_or(step))?;
        Ok((source, way))
    }

    /// How many names the selectors pass without giving them an argument.
    pub(super) fn open_names(&self) -> usize {
        let crossed = self.way().map_or(Vec::new(), |(_, way)| way.crossed);
        crossed.iter().filter(|crossing| matches!(crossing, Crossing::Bound(_, None))).count()
    }
}

impl Resolver {
    /// The part that the steps select: an expression, or an operator of the `arity` names that are left open.
    pub(super) fn select(&mut self, member: &Member, arity: usize, span: Span) -> Option<Expr> {
        let (source, way) = member.way().map_err(|step| self.diagnostics.push(selects_nothing(step.span))).ok()?;

        let captured = self.capture(member.captured.as_deref(), source.depth, span);
        let (mut arguments, arities): (Vec<_>, Vec<_>) = captured.into_iter().unzip();
        let mut open = member.open.clone();
        for crossing in &way.crossed {
            match crossing {
                Crossing::Bound(name, Some(argument)) => arguments.push(self.argument(argument, name.arity)),
                Crossing::Bound(name, None) => {
                    let (parameter, argument) = self.forwarded(&[name.arity], span);
                    open.extend(parameter);
                    arguments.extend(argument);
                }
                Crossing::Let(_) => {}
            }
        }
        if open.len() != arity {
            let message = format!("this needs {} more", super::count(open.len().abs_diff(arity), "argument"));
            let error =
                if open.len() > arity { Diagnostic::error("arity", span, message) } else { selects_nothing(span) };
            return Some(self.fail(error));
        }

        let frame: Vec<_> = arities.into_iter().map(|arities| (self.local("arg", span), arities)).collect();
        let outer = (std::mem::replace(&mut self.scope, source.scope), std::mem::replace(&mut self.may_shadow, true));
        let id = self.define_part(&way, &frame, span);
        (self.scope, self.may_shadow) = outer;
        Some(lambda(open, Expr::new(Kind::Call(id, arguments), span), span))
    }

    fn define_part(&mut self, way: &Way, frame: &[(LocalId, super::Arities)], span: Span) -> DefinitionId {
        let id = self.reserve(&Ident { name: self.model.sources.text(span).into(), span });
        self.fill(id, frame, |resolver| {
            let (mut parameters, mut values) = (Vec::new(), Vec::new());
            for crossing in &way.crossed {
                match crossing {
                    Crossing::Bound(name, _) => parameters.push(resolver.bind(&name.name, name.arity)),
                    Crossing::Let(units) => values.extend(resolver.let_values(units)),
                }
            }
            (parameters, let_in(values, resolver.expression(&way.part), way.part.span))
        });
        id
    }
}

fn selects_nothing(span: Span) -> Diagnostic {
    Diagnostic::error("selector", span, "this selects no part of the definition")
}

impl<'a> Way<'a> {
    /// Passes binders of `names`. They are given all their arguments, or none.
    fn cross(&mut self, names: Vec<Declaration>, arguments: &'a [ast::Expr]) -> Option<()> {
        (arguments.is_empty() || arguments.len() == names.len()).then(|| {
            let bound = names.into_iter().enumerate().map(|(index, name)| Crossing::Bound(name, arguments.get(index)));
            self.crossed.extend(bound);
        })
    }

    fn follow(&mut self, step: &'a Step) -> Option<()> {
        while let Form::Parenthesized(inner) = &*self.part.form {
            self.part = inner.clone();
        }
        let part = self.part.clone();
        self.part = match (&step.selector, &*part.form) {
            (Selector::Whole, _) => return Some(()),
            (Selector::Name(name), form) => {
                return self.label(name, step).or_else(|| self.let_definition(form, name, step));
            }
            (_, Form::Label(_, _, body)) => {
                self.part = body.clone();
                return self.follow(step);
            }
            (Selector::Body, Form::Bind(_, bounds, body)) => {
                self.cross(bound_names(bounds), &step.arguments)?;
                body.clone()
            }
            (Selector::Operand(1), Form::Let(units, body)) => {
                self.crossed.push(Crossing::Let(units.clone()));
                body.clone()
            }
            (Selector::Operand(number), _) => operands(&part).get(number.checked_sub(1)?)?.clone(),
            (Selector::Last, _) => operands(&part).pop()?,
            (Selector::Body, _) => return None,
        };
        Some(())
    }

    fn let_definition(&mut self, form: &Form, name: &str, step: &'a Step) -> Option<()> {
        let units = match form {
            Form::Let(units, _) => units,
            Form::Label(_, _, inner) | Form::Parenthesized(inner) => {
                return self.let_definition(&inner.form, name, step);
            }
            _ => return None,
        };
        let definition = units.iter().find_map(|unit| match unit {
            Unit::Definition(definition) if *definition.name.name == *name => Some(definition),
            _ => None,
        })?;
        self.crossed.push(Crossing::Let(units.clone()));
        self.part = definition.body.clone();
        self.cross(definition.parameters.clone(), &step.arguments)
    }

    fn label(&mut self, name: &str, step: &'a Step) -> Option<()> {
        let mut ancestry = Vec::new();
        let root = self.part.clone();
        find_label(&root, name, &mut ancestry);
        let Form::Label(_, parameters, body) = &*ancestry.first()?.form else { return None };
        if !step.arguments.is_empty() && step.arguments.len() != parameters.len() {
            return None;
        }
        for pair in ancestry.windows(2).rev() {
            match &*pair[1].form {
                Form::Let(units, _) => self.crossed.push(Crossing::Let(units.clone())),
                Form::Bind(_, bounds, inside) if std::ptr::eq(inside, pair[0]) => {
                    for bound in bound_names(bounds) {
                        let index = parameters.iter().position(|parameter| parameter.name == bound.name.name)?;
                        self.crossed.push(Crossing::Bound(bound, step.arguments.get(index)));
                    }
                }
                _ => {}
            }
        }
        self.part = body.clone();
        Some(())
    }
}

/// Fills `ancestry` with the label and the expressions around it, innermost first. Other labels hide what they hold.
fn find_label<'a>(expr: &'a ast::Expr, name: &str, ancestry: &mut Vec<&'a ast::Expr>) {
    let mut search = |child| {
        if ancestry.is_empty() {
            crate::with_stack(|| find_label(child, name, ancestry));
        }
    };
    match &*expr.form {
        Form::Label(label, ..) if *label.name == *name => return ancestry.push(expr),
        Form::Label(..) => {}
        Form::Let(_, body) => search(body),
        form => form.for_each_child(&mut search),
    }
    if !ancestry.is_empty() {
        ancestry.push(expr);
    }
}

fn bound_names(bounds: &[ast::Bound]) -> Vec<Declaration> {
    bounds.iter().flat_map(|bound| &bound.names).map(|name| Declaration { name: name.clone(), arity: 0 }).collect()
}

/// What `!1`, `!2` and so on select.
fn operands(expr: &ast::Expr) -> Vec<ast::Expr> {
    let group = |core, operands: &[ast::Expr]| ast::Expr::new(Form::Core(core, operands.to_vec()), expr.span);
    let pair = |a: &ast::Expr, b: &ast::Expr| group(Core::Op(Op::Tuple), &[a.clone(), b.clone()]);
    match &*expr.form {
        Form::Chain(core, all) => match &all[..] {
            [earlier @ .., last] if earlier.len() > 1 => {
                vec![ast::Expr::new(Form::Chain(*core, earlier.to_vec()), expr.span), last.clone()]
            }
            _ => all.clone(),
        },
        Form::Core(Core::Op(Op::Record | Op::Records), all) => all.iter().skip(1).step_by(2).cloned().collect(),
        Form::Core(Core::Temporal(_), all) => all.iter().rev().cloned().collect(),
        Form::Core(_, all) | Form::Apply(_, all) => all.clone(),
        Form::Path(steps) => steps.iter().flat_map(|step| step.arguments.clone()).collect(),
        Form::Case(arms, default) => {
            let other = default.iter().map(|value| pair(&group(Core::Bool(true), &[]), value));
            arms.iter().map(|(guard, value)| pair(guard, value)).chain(other).collect()
        }
        Form::Bind(Quantifier::Binder(_) | Quantifier::Function(_), bounds, _) => {
            bounds.iter().flat_map(|bound| bound.domain.clone()).collect()
        }
        Form::Except(function, updates) => {
            [function].into_iter().chain(updates.iter().map(|update| &update.value)).cloned().collect()
        }
        _ => Vec::new(),
    }
}

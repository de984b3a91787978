//! Saying why a formula is false, or why no action is enabled.

use std::cell::RefCell;

use throng_model::{ActionId, Binder, Bound, Diagnostic, Expr, Kind, Label, Op, Span};

use super::steps::{Flow, Generator};
use super::{Env, Evaluator};
use crate::error::{Brief, Result};
use crate::values::culprit;

/// The most conditions that one explanation lists.
const MOST_REASONS: usize = 6;

/// The most conditions that are listed for one action, and the most of its instances that are named.
const MOST_PER_ACTION: usize = 3;

/// A condition that stops an action.
struct Block {
    action: Option<ActionId>,
    condition: Span,
    /// The action with each of its arguments that it stops. The reasons are those of the first.
    instances: Vec<String>,
    reasons: Vec<Diagnostic>,
}

impl Evaluator<'_> {
    pub fn explain(&self, formula: &Expr) -> Vec<Diagnostic> {
        self.run.repeating.set(true);
        // A report names the property already.
        let formula = match &formula.kind {
            Kind::Call(id, none) if none.is_empty() => &self.model()[*id].body,
            _ => formula,
        };
        match self.truth(formula, &Env::Empty) {
            Ok(false) => self.reasons(formula, &Env::Empty),
            _ => Vec::new(),
        }
    }

    pub fn explain_deadlock(&self, next: &Expr) -> Vec<Diagnostic> {
        self.run.repeating.set(true);
        let blocks = RefCell::new(Vec::<Block>::new());
        let observe = |generator: &Generator, condition: &Expr, env: &Env| {
            let (label, blocks) = (generator.label(), &mut *blocks.borrow_mut());
            let (action, instance) = (label.as_ref().map(|label| label.action), self.instance_name(label));
            let known = blocks.iter().filter(|block| block.action == action).count();
            match blocks.iter_mut().find(|block| block.action == action && block.condition == condition.span) {
                Some(block) if block.instances.len() > MOST_PER_ACTION || block.instances.contains(&instance) => {}
                Some(block) => block.instances.push(instance),
                None if known == MOST_PER_ACTION => {}
                None => {
                    let reasons = generator.evaluator.reasons(condition, env);
                    blocks.push(Block { action, condition: condition.span, instances: vec![instance], reasons });
                }
            }
        };
        // What was found before an error is still true.
        drop(self.generate(next, &Env::Empty, Some(&observe), &|_| Ok(Flow::Exhausted)));
        let mut blocks = blocks.into_inner();
        blocks.sort_by_key(|block| block.action);
        blocks.into_iter().flat_map(describe).collect()
    }

    fn instance_name(&self, label: Option<Label>) -> String {
        let Some(Label { action, arguments }) = label else { return "a step".into() };
        let (name, arguments) = (&self.model()[action].name, arguments.iter().map(|value| Brief(value).to_string()));
        let arguments = arguments.collect::<Vec<_>>().join(", ");
        if arguments.is_empty() { format!("`{name}`") } else { format!("`{name}({arguments})`") }
    }

    fn reasons(&self, formula: &Expr, env: &Env) -> Vec<Diagnostic> {
        let mut reasons = Vec::new();
        if self.why(formula, env, false, &mut reasons).is_err() && reasons.is_empty() {
            reasons.push(self.reason(formula, env, false));
        }
        reasons
    }

    /// Adds the conditions that give `expr` the value `truth`.
    fn why(&self, expr: &Expr, env: &Env, truth: bool, reasons: &mut Vec<Diagnostic>) -> Result<()> {
        if reasons.len() >= MOST_REASONS {
            return Ok(());
        }
        let before = reasons.len();
        self.deeper(|| match &expr.kind {
            Kind::Op(Op::Not, operands) if !is_comparison(&operands[0]) => self.why(&operands[0], env, !truth, reasons),
            Kind::And(parts) | Kind::Or(parts) if truth == matches!(expr.kind, Kind::And(_)) => {
                parts.iter().try_for_each(|part| self.why(part, env, truth, reasons))
            }
            Kind::And(parts) | Kind::Or(parts) => {
                let decisive = parts.iter().find(|part| self.truth(part, env).is_ok_and(|value| value == truth));
                decisive.map_or(Ok(()), |part| self.why(part, env, truth, reasons))
            }
            Kind::Implies(premise, _) if !self.truth(premise, env)? => self.why(premise, env, false, reasons),
            Kind::Implies(_, body) => self.why(body, env, truth, reasons),
            Kind::StepOrStutter(action, _) | Kind::ChangingStep(action, _) if self.truth(action, env)? == truth => {
                self.why(action, env, truth, reasons)
            }
            Kind::Bind(binder @ (Binder::Forall | Binder::Exists), bounds, body)
                if truth == (*binder == Binder::Exists) =>
            {
                self.witness(bounds, body, env, truth, reasons)
            }
            Kind::Prime(inner) => self.in_next(|next| next.why(inner, env, truth, reasons)),
            Kind::Parameter(_) => Ok(()),
            _ => self.descend(expr, env, |inner, env| self.why(inner, env, truth, reasons)).map(drop),
        })?;
        if reasons.len() == before && expr.span != Span::NONE {
            reasons.push(self.reason(expr, env, truth));
        }
        Ok(())
    }

    fn witness(
        &self,
        bounds: &[Bound],
        body: &Expr,
        env: &Env,
        truth: bool,
        reasons: &mut Vec<Diagnostic>,
    ) -> Result<()> {
        let mut decides =
            |env: &Env| Ok(self.truth(body, env)? == truth && self.why(body, env, truth, reasons).is_ok());
        self.find(bounds, env, &mut decides).map(drop)
    }

    fn reason(&self, condition: &Expr, env: &Env, truth: bool) -> Diagnostic {
        let mut reason =
            Diagnostic::warning("explanation", condition.span, format!("`{}` is {truth}", self.text(condition)));
        let (facts, context) = (self.facts(condition, env), self.context(env));
        reason.notes.extend(facts.into_iter().map(|fact| (Span::NONE, fact)).chain(context));
        reason
    }

    /// The values that a condition speaks of.
    fn facts(&self, condition: &Expr, env: &Env) -> Vec<String> {
        let fact = |part: &Expr| {
            let (text, value) = (self.text(part), Brief(self.value(part, env).ok()?).to_string());
            let is_news = !text.is_empty() && text != value && part.as_literal().is_none() && !env.binds(part);
            is_news.then(|| format!("`{text}` is {value}"))
        };
        match &condition.kind {
            Kind::Op(Op::Not, operands) => self.facts(&operands[0], env),
            Kind::Op(op, operands) => {
                let detail = operands.first_chunk().and_then(|[left, right]| {
                    culprit(*op, &self.text(left), &self.value(left, env).ok()?, &self.value(right, env).ok()?)
                });
                written(operands, condition.span).into_iter().filter_map(fact).chain(detail).collect()
            }
            Kind::Native(_, operands) => operands.iter().filter_map(fact).collect(),
            Kind::Bind(_, bounds, _) => bounds.iter().flat_map(|bound| &bound.domain).filter_map(fact).collect(),
            Kind::Unchanged(part) => {
                let after = self.in_next(|next| next.value(part, env)).ok();
                fact(part).into_iter().chain(after.map(|value| format!("it becomes {}", Brief(value)))).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The text of `expr` on one line.
    fn text(&self, expr: &Expr) -> String {
        Brief(self.model().sources.text(expr.span).split_whitespace().collect::<Vec<_>>().join(" ")).to_string()
    }
}

/// The largest parts that have a text of their own. Those that a front end made up have the place of the `whole`.
fn written<'e>(parts: impl IntoIterator<Item = &'e Expr>, whole: Span) -> Vec<&'e Expr> {
    let own = |part: &'e Expr| if part.span == whole { written(part.children(), whole) } else { vec![part] };
    parts.into_iter().flat_map(own).collect()
}

fn is_comparison(expr: &Expr) -> bool {
    matches!(expr.kind, Kind::Op(op, _) if op != Op::Not)
}

fn describe(block: Block) -> impl Iterator<Item = Diagnostic> {
    let Block { mut instances, mut reasons, .. } = block;
    let first = instances.remove(0);
    if instances.len() == MOST_PER_ACTION {
        instances[MOST_PER_ACTION - 1] = "more".into();
    }
    reasons.truncate(MOST_PER_ACTION);
    for reason in &mut reasons {
        // The action's name says where this is.
        reason.notes.truncate(reason.notes.iter().take_while(|(span, _)| *span == Span::NONE).count());
        reason.message = format!("{first} is blocked: {}", reason.message);
    }
    if let Some(reason) = reasons.last_mut().filter(|_| !instances.is_empty()) {
        reason.notes.push((Span::NONE, format!("the same conjunct blocks {}", instances.join(", "))));
    }
    reasons.into_iter()
}

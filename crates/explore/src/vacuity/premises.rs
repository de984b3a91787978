//! Finds the conditions without which a property says nothing.

use throng_eval::{Level, Levels};
use throng_model::{Binder, Bound, Expr, Kind, Model, Op, PropertyKind, Span, Temporal};

use crate::syntax::Scoped;

/// The most subformulas of one property to look at.
const BUDGET: usize = 400;
const DEEPEST: usize = 24;

/// Something that some run must meet, or a property holds for no better reason than that.
#[derive(Clone, Debug)]
pub struct Premise {
    /// Its index in `Model::properties`.
    pub property: usize,
    /// Where the premise is written.
    pub span: Span,
    /// A closed state predicate: the premise holds here, for some values of the names that are bound around it.
    pub probe: Expr,
    /// Only an initial state counts.
    pub is_initial: bool,
    /// The index of a premise that this one is nested in. If that is never met, this one adds no news.
    pub outer: Option<usize>,
}

/// The premises of all properties: `P` in `P => Q` and `P ~> Q`, and each conjunct of a forbidden conjunction.
pub fn premises(model: &Model) -> Vec<Premise> {
    let mut finder = Finder { model, levels: Levels::default(), found: Vec::new(), property: 0, budget: 0 };
    for (index, property) in model.properties.iter().enumerate() {
        (finder.property, finder.budget) = (index, BUDGET);
        let around = Around { is_initial: property.kind == PropertyKind::Temporal, ..Around::default() };
        finder.asserted(&Scoped::new(&property.expr), &around);
    }
    finder.found
}

#[derive(Clone)]
enum Layer {
    Names(Vec<Bound>),
    Guard(Expr),
}

/// What stands between a subformula and the whole property.
#[derive(Clone, Default)]
struct Around {
    layers: Vec<Layer>,
    is_initial: bool,
    outer: Option<usize>,
    depth: usize,
}

impl Around {
    fn deeper(&self, layer: Option<Layer>) -> Around {
        Around { layers: self.layers.iter().cloned().chain(layer).collect(), depth: self.depth + 1, ..*self }
    }

    /// Under a temporal operator, earlier guards speak of another state.
    fn later(&self) -> Around {
        let names = self.layers.iter().filter(|layer| matches!(layer, Layer::Names(_)));
        Around { layers: names.cloned().collect(), is_initial: false, depth: self.depth + 1, ..*self }
    }

    /// `None` if one of the names is already bound, as in a recursion.
    fn binding(&self, scope: &Scoped, bounds: &[Bound]) -> Option<Around> {
        let first = |bounds: &[Bound]| bounds.first().and_then(|bound| bound.pattern.locals().first().copied());
        if self.layers.iter().any(|layer| matches!(layer, Layer::Names(outer) if first(outer) == first(bounds))) {
            return None;
        }
        let close = |bound: &Bound| {
            Some(Bound { pattern: bound.pattern.clone(), domain: Some(scope.part(bound.domain.as_ref()?).close()) })
        };
        Some(self.deeper(Some(Layer::Names(bounds.iter().map(close).collect::<Option<_>>()?))))
    }
}

struct Finder<'a> {
    model: &'a Model,
    levels: Levels,
    found: Vec<Premise>,
    property: usize,
    budget: usize,
}

impl Finder<'_> {
    fn enter(&mut self, formula: &Scoped, around: &Around) -> Option<Scoped> {
        self.budget = self.budget.checked_sub(1).filter(|_| around.depth < DEEPEST)?;
        Some(formula.core(self.model))
    }

    /// Looks into a formula that the property says is true.
    fn asserted(&mut self, formula: &Scoped, around: &Around) -> Option<()> {
        let core = self.enter(formula, around)?;
        match &core.expr.kind {
            Kind::And(parts) => parts.iter().for_each(|part| _ = self.asserted(&core.part(part), &around.deeper(None))),
            Kind::Bind(Binder::Forall, bounds, body) => {
                self.asserted(&core.part(body), &around.binding(&core, bounds)?)?
            }
            Kind::Implies(premise, conclusion) => {
                let premise = core.part(premise);
                let outer = self.add(&premise, around)?.or(around.outer);
                self.asserted(
                    &core.part(conclusion),
                    &Around { outer, ..around.deeper(Some(Layer::Guard(premise.close()))) },
                )?;
            }
            Kind::Op(Op::Not, operand) => self.denied(&core.part(&operand[0]), around)?,
            Kind::StepOrStutter(action, _) => self.asserted(&core.part(action), &around.deeper(None))?,
            Kind::Temporal(Temporal::Always, body) => self.asserted(&core.part(&body[0]), &around.later())?,
            Kind::Temporal(Temporal::LeadsTo, sides) => _ = self.add(&core.part(&sides[0]), &around.later()),
            _ => {}
        }
        Some(())
    }

    /// Looks into a formula that the property says is false.
    fn denied(&mut self, formula: &Scoped, around: &Around) -> Option<()> {
        let core = self.enter(formula, around)?;
        match &core.expr.kind {
            Kind::And(parts) if parts.len() > 1 => parts.iter().for_each(|part| _ = self.add(&core.part(part), around)),
            Kind::Or(parts) => parts.iter().for_each(|part| _ = self.denied(&core.part(part), &around.deeper(None))),
            Kind::Bind(Binder::Exists, bounds, body) => {
                self.denied(&core.part(body), &around.binding(&core, bounds)?)?
            }
            _ => {}
        }
        Some(())
    }

    /// The new premise's index; `Some(None)` for one that no state bears on, and `None` for a temporal one.
    fn add(&mut self, premise: &Scoped, around: &Around) -> Option<Option<usize>> {
        let (closed, span) = (premise.close(), premise.expr.span);
        match self.levels.of(self.model, &closed) {
            Level::Constant => return Some(None),
            Level::Temporal => return None,
            Level::State | Level::Action => {}
        }
        let mut probe = around.layers.iter().rev().fold(closed, |inner, layer| match layer {
            Layer::Names(bounds) => Expr::new(Kind::Bind(Binder::Exists, bounds.clone(), inner), span),
            Layer::Guard(guard) => Expr::all([guard.clone(), inner], span),
        });
        if self.levels.of(self.model, &probe) == Level::Action {
            let next = self.model.behaviour.as_ref()?.next.clone();
            probe = Expr::new(Kind::Enabled(Expr::new(Kind::And(vec![next, probe]), span)), span);
        }
        if !self.levels.is_pure(self.model, &probe) {
            return None;
        }
        self.found.push(Premise {
            property: self.property,
            span,
            probe,
            is_initial: around.is_initial,
            outer: around.outer,
        });
        Some(Some(self.found.len() - 1))
    }
}

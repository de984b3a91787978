//! The properties of a `.spec` file.

use throng_model::{Diagnostic, Expr, Kind, Name, Op, Property, PropertyKind, Span, Temporal};

use crate::scope::{Builder, ScopeId};
use crate::syntax::{Item, Term};
use crate::types::Ty;

fn is_temporal(expr: &Expr) -> bool {
    expr.contains(&mut |inner| matches!(inner.kind, Kind::Temporal(..)))
}

/// Whether the formula, or its negation unless `positive`, asks for something to happen at last.
fn asks_for_progress(expr: &Expr, positive: bool) -> bool {
    match &expr.kind {
        Kind::Temporal(Temporal::Eventually | Temporal::Until, _) if positive => true,
        Kind::Temporal(Temporal::Always | Temporal::WeakUntil, _) if !positive => true,
        Kind::Op(Op::Not, inner) => asks_for_progress(&inner[0], !positive),
        Kind::Implies(a, b) => asks_for_progress(a, !positive) || asks_for_progress(b, positive),
        _ => expr.children().into_iter().any(|child| asks_for_progress(child, positive)),
    }
}

impl<'a> Builder<'a> {
    pub fn properties(&mut self, top: ScopeId, items: &'a [Item], wanted: &[String]) {
        let scope = self.new_scope(top, String::new());
        self.declare_macros(scope, items);
        let (mut axioms, mut all): (Vec<Expr>, Vec<(&Name, Expr)>) = Default::default();
        for item in items {
            match item {
                Item::Macro(name, _) => drop(self.entity(scope, name)),
                Item::Axiom(term) => axioms.push(self.formula(scope, term)),
                Item::Property(name, term) => {
                    if let Some((first, _)) = all.iter().find(|earlier| earlier.0.name == name.name) {
                        self.duplicate(name, first.span);
                    }
                    all.push((name, self.formula(scope, term)));
                }
                _ => {}
            }
        }
        for name in wanted.iter().filter(|&name| all.iter().all(|known| known.0.name != *name)) {
            let error = Diagnostic::error("option", Span::NONE, format!("there is no property `{name}`"));
            self.report(error.suggest(name, all.iter().map(|known| known.0.name.as_str())));
        }
        if all.is_empty() {
            let warning = Diagnostic::warning("no-property", Span::NONE, "there is no property to check");
            self.report(warning.help("write them in a `.spec` file named like the model, or give `--spec`"));
        }
        all.retain(|known| wanted.is_empty() || wanted.contains(&known.0.name));
        self.model.properties = all.into_iter().map(|(name, expr)| property(name, &axioms, expr)).collect();
        self.warn_if_nothing_is_fair();
    }

    fn formula(&mut self, scope: ScopeId, term: &'a Term) -> Expr {
        let formula = self.of_type(scope, term, &Ty::Bool);
        self.without_primes(formula, term.span).expr
    }

    fn warn_if_nothing_is_fair(&mut self) {
        let properties = &self.model.properties;
        let matters =
            properties.is_empty() || properties.iter().any(|property| asks_for_progress(&property.expr, true));
        if matters && self.model.behaviour.as_ref().is_some_and(|behaviour| behaviour.fairness.is_empty()) {
            let warning = Diagnostic::warning(
                "no-fairness",
                Span::NONE,
                "no transition is fair, so the system may idle for ever",
            );
            self.report(warning.help("mark the transitions that must be taken `Just` or `Compassionate`"));
        }
    }
}

fn property(name: &Name, axioms: &[Expr], formula: Expr) -> Property {
    let span = formula.span;
    let (kind, expr) = match &formula.kind {
        _ if !axioms.is_empty() => {
            (PropertyKind::Temporal, Expr::new(Kind::Implies(Expr::all(axioms.iter().cloned(), span), formula), span))
        }
        Kind::Temporal(Temporal::Always, body) if !is_temporal(&body[0]) => (PropertyKind::Invariant, body[0].clone()),
        _ => (PropertyKind::Temporal, formula),
    };
    Property { name: name.name.clone(), kind, expr }
}

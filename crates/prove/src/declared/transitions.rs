//! Actions as transitions: alternatives are split, and assignments become updates.

use throng_model::{Binder, Expr, Kind, Op, VariableId};

use super::{Lowering, Scope, fresh_indices};
use crate::logic::{Logic, Role, Symbol};
use crate::{Stop, Transition, Update};

impl Lowering<'_> {
    /// Adds a transition for each alternative of `action`, each continuing `so_far`.
    pub(super) fn split(
        &self,
        logic: &mut Logic,
        action: &Expr,
        scope: &Scope,
        mut so_far: Transition,
        all: &mut Vec<Transition>,
    ) -> Result<(), Stop> {
        if let Kind::Action(id, ..) = action.kind {
            (so_far.action, so_far.name, so_far.span) = (Some(id), self.model[id].name.clone(), self.model[id].span);
        }
        match &action.kind {
            _ if let Some((inner, scope)) = self.unfold(action, scope) => {
                self.split(logic, &inner, &scope, so_far, all)
            }
            Kind::Or(alternatives) => {
                alternatives.iter().try_for_each(|one| self.split(logic, one, scope, so_far.clone(), all))
            }
            Kind::Bind(Binder::Exists, bounds, body) => {
                let (vars, in_range, inner) = self.bind(logic, bounds, scope)?;
                so_far.parameters.extend(vars);
                so_far.guard = logic.and([so_far.guard, in_range]);
                self.split(logic, body, &inner, so_far, all)
            }
            _ => {
                let mut kept = Vec::new();
                self.conjoin(logic, action, scope, &mut so_far, &mut kept)?;
                for (variable, &symbol) in self.model.variables.iter().zip(&self.variables) {
                    if !kept.contains(&symbol) && !so_far.writes(symbol) {
                        let typed = self.well_typed(logic, logic.next_symbol(symbol), variable.declared.as_ref())?;
                        so_far.guard = logic.and([so_far.guard, typed]);
                        so_far.free.push(symbol);
                    }
                }
                all.push(so_far);
                Ok(())
            }
        }
    }

    /// Adds a conjunct to `step`. `kept` lists the symbols that are known to keep their values.
    fn conjoin(
        &self,
        logic: &mut Logic,
        conjunct: &Expr,
        scope: &Scope,
        step: &mut Transition,
        kept: &mut Vec<Symbol>,
    ) -> Result<(), Stop> {
        let open = |id: &VariableId| Some(self.variables[id.index()]).filter(|s| !kept.contains(s) && !step.writes(*s));
        match &conjunct.kind {
            _ if let Some((inner, scope)) = self.unfold(conjunct, scope) => {
                return self.conjoin(logic, &inner, &scope, step, kept);
            }
            Kind::And(_) | Kind::Relation(..) => {
                return conjunct.children().iter().try_for_each(|part| self.conjoin(logic, part, scope, step, kept));
            }
            Kind::Unchanged(inner) if let Kind::Op(Op::Tuple, parts) = &inner.kind => {
                let mut each = parts.iter().map(|part| Expr::new(Kind::Unchanged(part.clone()), part.span));
                return each.try_for_each(|part| self.conjoin(logic, &part, scope, step, kept));
            }
            Kind::Unchanged(inner)
                if let Kind::Variable(id) = &inner.kind
                    && let Some(symbol) = open(id) =>
            {
                kept.push(symbol);
                return Ok(());
            }
            Kind::Op(Op::Equal, sides)
                if let Kind::Prime(target) = &sides[0].kind
                    && let Kind::Variable(id) = &target.kind
                    && let Some(symbol) = open(id) =>
            {
                let indices = fresh_indices(logic, symbol);
                let arguments = logic.vars(&indices);
                let value = self.term(logic, &sides[1], scope, &arguments)?;
                let reads_next = logic.symbols_in([value]).iter().any(|&s| matches!(logic[s].role, Role::Next { .. }));
                if !reads_next && logic.sort(value) == logic[symbol].result {
                    step.updates.push(Update { symbol, indices, value });
                    return Ok(());
                }
            }
            _ => {}
        }
        let condition = self.term(logic, conjunct, scope, &[])?;
        step.guard = logic.and([step.guard, condition]);
        Ok(())
    }
}

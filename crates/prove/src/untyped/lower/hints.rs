//! Candidates for lemmas that the text of the model suggests.

use throng_model::{Expr, Kind, Op, Span, Value, VariableId};

use super::action::Branch;
use super::parameters::conjuncts;
use super::{Case, Lowering};
use crate::logic::{Role, Term};
use crate::untyped::problem::Hint;

impl Lowering<'_> {
    pub fn hints(&mut self, branches: &[Branch]) -> Vec<Hint> {
        let were_final = std::mem::replace(&mut self.sorts_are_final, true);
        let (definitions, effort) = (self.pass.definitions.clone(), self.effort);
        let mut hints = Vec::from_iter(branches.iter().flat_map(|branch| self.equations(branch)));
        for source in self.model.hints.iter().flat_map(|hint| conjuncts(self.model, &hint.expr, 4)) {
            self.effort = effort;
            hints.extend(self.state_formula(source).map(|formula| Hint {
                formula,
                source: Some(source.clone()),
                defines: None,
            }));
        }
        // A range in a hint must not become a sort, but one in a property may.
        (self.sorts_are_final, self.pass.definitions, self.effort) = (were_final, definitions, effort);
        let mut seen = hashbrown::HashSet::new();
        hints.retain(|hint| hint.formula != Term::TRUE && seen.insert(self.names.bound(&mut self.logic, hint.formula)));
        hints
    }

    /// `None` if it cannot be lowered, or only with a fault that is certain.
    fn state_formula(&mut self, expr: &Expr) -> Option<Term> {
        let (formula, faults) = self.apart(|this| this.truth(expr, &None)).ok()?;
        let rigid = self.rigid();
        let known = |&symbol| rigid.contains(&symbol) || matches!(self.logic[symbol].role, Role::Current { .. });
        let usable = self.logic.symbols_in([formula]).iter().all(known);
        (usable && faults.iter().all(|fault| fault.condition != Term::TRUE)).then_some(formula)
    }

    /// If a step sets `phase' = "b"` and `table' = e`, perhaps `table = e` whenever `phase = "b"`.
    fn equations(&mut self, branch: &Branch) -> Vec<Hint> {
        let is = |id: VariableId, value: Expr| Expr::new(Kind::Variable(id), Span::NONE).binary(Op::Equal, value);
        let phases = branch.assigned.iter().enumerate().filter_map(|(at, value)| match value.as_ref()?.known()? {
            phase @ (Value::Str(_) | Value::Atom(_)) => {
                Some(is(VariableId(at as u32), Expr::literal(phase, Span::NONE)))
            }
            _ => None,
        });
        let mut hints = Vec::new();
        for phase in phases {
            for (id, value) in &branch.equations {
                let layout = &self.pass.layouts[id.index()];
                let (is_table, own) = (matches!(layout.cases[..], [Case::Function(_)]), layout.symbols());
                let names_itself =
                    value.contains(&mut |part| matches!(part.kind, Kind::Variable(other) if other == *id));
                let source = Expr::new(Kind::Implies(phase.clone(), is(*id, value.clone())), Span::NONE);
                if is_table
                    && !names_itself
                    && let Some((when, formula)) = self.state_formula(&phase).zip(self.state_formula(&source))
                    && self.logic.symbols_in([formula]).iter().any(|symbol| own.contains(symbol))
                {
                    hints.push(Hint { formula, source: Some(source), defines: Some((*id, when)) });
                }
            }
        }
        hints
    }
}

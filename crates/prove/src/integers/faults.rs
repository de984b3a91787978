//! When evaluation succeeds: no index is out of range, no divisor is below 1, and no `Fail` is reached.

use throng_model::{Expr, Kind, Native, Op, Type};

use crate::Stop;
use crate::declared::{Lowering, Scope};
use crate::logic::{Logic, Term};

/// How a disjunction is evaluated.
#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    /// Up to the first disjunct that holds.
    Test,
    /// Each disjunct gives steps of its own.
    Generate,
}

pub fn is_defined(lowering: &Lowering, logic: &mut Logic, expr: &Expr, scope: &Scope, how: Use) -> Result<Term, Stop> {
    if let Some((inner, scope)) = lowering.unfold(expr, scope) {
        return is_defined(lowering, logic, &inner, &scope, how);
    }
    let defined = |logic: &mut Logic, part: &Expr, how| is_defined(lowering, logic, part, scope, how);
    let term = |logic: &mut Logic, part: &Expr| lowering.term(logic, part, scope, &[]);
    // `rest` is evaluated only if `first` has the given truth value.
    let only_if = |logic: &mut Logic, first: &Expr, truth: bool, rest: Term| {
        if rest == Term::TRUE {
            return Ok(rest);
        }
        let first = term(logic, first)?;
        let reached = logic.equal(first, Term::bool(truth));
        Ok::<_, Stop>(logic.implies(reached, rest))
    };
    let mut needs = Vec::new();
    match &expr.kind {
        Kind::Native(Native::Fail, _) => return Ok(Term::FALSE),
        Kind::Or(parts) if how == Use::Generate => {
            needs = parts.iter().map(|part| defined(logic, part, how)).collect::<Result<_, _>>()?;
        }
        Kind::And(parts) | Kind::Or(parts) => {
            for part in parts.iter().rev() {
                let rest = logic.and(needs);
                needs =
                    vec![defined(logic, part, how)?, only_if(logic, part, matches!(expr.kind, Kind::And(_)), rest)?];
            }
        }
        Kind::Implies(condition, ..) | Kind::If(condition, ..) => {
            needs.push(defined(logic, condition, Use::Test)?);
            for (branch, truth) in expr.children().into_iter().skip(1).zip([true, false]) {
                let rest = defined(logic, branch, how)?;
                needs.push(only_if(logic, condition, truth, rest)?);
            }
        }
        Kind::Bind(_, bounds, body) => {
            let (vars, in_range, inner) = lowering.bind(logic, bounds, scope)?;
            let body = is_defined(lowering, logic, body, &inner, how)?;
            let each = logic.implies(in_range, body);
            needs.push(logic.forall(&vars, each));
            for domain in bounds.iter().flat_map(|bound| &bound.domain) {
                needs.push(defined(logic, domain, Use::Test)?);
            }
        }
        kind => {
            needs =
                expr.children().into_iter().map(|part| defined(logic, part, Use::Test)).collect::<Result<_, _>>()?;
            match kind {
                Kind::Op(Op::Divide | Op::Modulo, operands) => {
                    let (zero, divisor) = (logic.int(0), term(logic, &operands[1])?);
                    needs.push(logic.less(zero, divisor));
                }
                Kind::Op(Op::Apply, operands) => {
                    let Some(Type::Array(indices, _)) = type_of(lowering, &operands[0], scope) else {
                        return Err(Stop::unsupported(expr.span, "this kind of array"));
                    };
                    let key = term(logic, &operands[1])?;
                    needs.push(lowering.member(logic, key, &Type::keys(indices, expr.span), scope)?);
                }
                _ => {}
            }
        }
    }
    Ok(logic.and(needs))
}

fn type_of<'m>(lowering: &Lowering<'m>, place: &Expr, scope: &Scope) -> Option<&'m Type> {
    match &place.kind {
        _ if let Some((inner, scope)) = lowering.unfold(place, scope) => type_of(lowering, &inner, &scope),
        Kind::Variable(id) => lowering.model[*id].declared.as_ref(),
        Kind::Op(Op::Apply, operands) => match type_of(lowering, &operands[0], scope)? {
            Type::Array(_, cell) => Some(cell),
            _ => None,
        },
        _ => None,
    }
}

//! Simplifies one node whose operands are simplified already. What would fail is left for the evaluator to report.

use throng_model::{Expr, Kind, LocalId, Op, Span, Symbols, Update, Value};

/// An array with the given cells, as updates to one that is filled with `placeholder`.
pub(super) fn array(cells: Vec<(Value, Expr)>, old: LocalId, placeholder: Value, span: Span) -> Expr {
    let filled = Value::function(cells.iter().map(|(key, _)| (key.clone(), placeholder.clone())));
    let update = |(key, value)| Update { path: vec![Expr::literal(key, span)], old, value };
    Expr::new(Kind::Except(Expr::literal(filled, span), cells.into_iter().map(update).collect()), span)
}

/// The cells of an expression that has the form that [`array`] gives.
fn cells(array: &Expr) -> Option<Vec<(&Value, Expr)>> {
    let Kind::Except(base, updates) = &array.kind else { return None };
    let Some(Value::Function(base)) = base.as_literal() else { return None };
    let mut cells: Vec<_> = base.pairs().map(|(key, value)| (key, Expr::literal(value.clone(), array.span))).collect();
    for update in updates {
        let [key] = &update.path[..] else { return None };
        if update.value.contains(&mut |inner| matches!(inner.kind, Kind::Local(local, _) if local == update.old)) {
            return None;
        }
        cells[base.domain.binary_search(key.as_literal()?).ok()?].1 = update.value.clone();
    }
    Some(cells)
}

pub(super) fn fold(expr: Expr, symbols: &Symbols) -> Expr {
    let span = expr.span;
    let folded = match &expr.kind {
        Kind::And(parts) => Some(Expr::all(parts.iter().cloned(), span)),
        Kind::Or(parts) => Some(Expr::any(parts.iter().cloned(), span)),
        Kind::Implies(premise, conclusion) => Some(Expr::any([premise.clone().negated(), conclusion.clone()], span)),
        Kind::If(condition, a, b) => Some(Expr::conditional(condition.clone(), a.clone(), b.clone(), span)),
        Kind::Op(op, operands) => operation(*op, operands, span, symbols),
        Kind::Except(_, updates) => cells(&expr).map(|cells| {
            // The cells that are known move into the literal.
            let Kind::Except(base, _) = &expr.kind else { unreachable!("`cells` accepted it") };
            let Some(Value::Function(base)) = base.as_literal() else { unreachable!("`cells` accepted it") };
            let known = cells.iter().filter_map(|(key, cell)| Some(((*key).clone(), cell.as_literal()?.clone())));
            let filled = known.chain(base.pairs().map(|(key, value)| (key.clone(), value.clone())));
            let filled = Expr::literal(Value::function(filled), span);
            let open = cells.into_iter().filter(|(_, cell)| cell.as_literal().is_none());
            let update = |(key, value): (&Value, Expr)| Update {
                path: vec![Expr::literal(key.clone(), span)],
                old: updates[0].old,
                value,
            };
            let open: Vec<_> = open.map(update).collect();
            if open.is_empty() { filled } else { Expr::new(Kind::Except(filled, open), span) }
        }),
        _ => None,
    };
    folded.unwrap_or(expr)
}

fn operation(op: Op, operands: &[Expr], span: Span, symbols: &Symbols) -> Option<Expr> {
    let keeps_its_form = matches!(op, Op::Interval | Op::Integers | Op::Naturals | Op::Reals);
    let values: Option<Vec<_>> = operands.iter().map(|operand| operand.as_literal().cloned()).collect();
    if let Some(values) = values.filter(|_| !keeps_its_form) {
        return Some(Expr::literal(crate::apply(op, &values, symbols).ok()?, span));
    }
    let build = |op, a: &Expr, b: Expr| fold(Expr::op(op, [a.clone(), b], span), symbols);
    match (op, operands) {
        (Op::Not, [operand]) => Some(operand.clone().negated()),
        (Op::In, [member, set]) => match &set.kind {
            Kind::Op(Op::Interval, ends) => {
                let above = build(Op::GreaterEqual, member, ends[0].clone());
                Some(Expr::all([above, build(Op::LessEqual, member, ends[1].clone())], span))
            }
            Kind::Op(Op::Naturals, _) => Some(build(Op::GreaterEqual, member, Expr::int(0, span))),
            Kind::Op(Op::Integers | Op::Reals, _) => Some(Expr::bool(true, span)),
            Kind::Op(Op::SetOf, only) if only.len() == 1 => Some(build(Op::Equal, member, only[0].clone())),
            _ => None,
        },
        (Op::Apply, [array, key]) => {
            let key = key.as_literal()?;
            cells(array)?.into_iter().find(|cell| cell.0 == key).map(|cell| cell.1)
        }
        (Op::Equal, [a, b]) => {
            // An assignment of a whole array stays one.
            if matches!(a.kind, Kind::Prime(_)) {
                return None;
            }
            let (cells, other) = cells(a).map(|cells| (cells, b)).or_else(|| Some((cells(b)?, a)))?;
            let equal = |(key, cell): (&Value, Expr)| {
                build(Op::Equal, &cell, build(Op::Apply, other, Expr::literal(key.clone(), span)))
            };
            Some(Expr::all(cells.into_iter().map(equal), span))
        }
        _ => None,
    }
}

//! Evaluating the set that a name ranges over only once, where it is always the same.

use throng_model::{Expr, Kind, LocalId, Op, Value};

use super::{Env, Evaluator};
use crate::Level;
use crate::error::Result;
use crate::values::{settle, size};

/// How often a range is evaluated before it is worth asking whether it is constant.
const VISITS: u32 = 8;

/// The largest lazy range that is listed.
const WORTH_LISTING: u64 = 1 << 16;

pub struct Range {
    /// Keeps the expression's address from being used again.
    _expr: Expr,
    visits: u32,
    value: Option<Value>,
}

impl Evaluator<'_> {
    pub(super) fn range(&self, expr: &Expr, env: &Env) -> Result<Value> {
        let is_quick = match &expr.kind {
            Kind::Call(_, arguments) => arguments.is_empty(),
            Kind::Op(op, _) => matches!(op, Op::Interval | Op::Domain | Op::Apply),
            kind => !matches!(kind, Kind::Bind(..) | Kind::Native(..)),
        };
        if is_quick {
            return self.value(expr, env);
        }
        let visits = {
            let mut ranges = self.run.ranges.borrow_mut();
            let range =
                ranges.entry(expr.address()).or_insert_with(|| Range { _expr: expr.clone(), visits: 0, value: None });
            if let Some(value) = &range.value {
                return Ok(value.clone());
            }
            range.visits = range.visits.saturating_add(1);
            range.visits
        };
        let mut value = self.value(expr, env)?;
        if visits == VISITS && self.is_fixed(expr) {
            if !size(&value).exceeds(WORTH_LISTING) {
                value = settle(value)?;
            }
            self.run.ranges.borrow_mut().entry(expr.address()).and_modify(|range| range.value = Some(value.clone()));
        }
        Ok(value)
    }

    fn is_fixed(&self, expr: &Expr) -> bool {
        let mut bound = Vec::<LocalId>::new();
        let is_open = expr.contains(&mut |part| {
            match &part.kind {
                Kind::Bind(_, bounds, _) => bound.extend(bounds.iter().flat_map(|bound| bound.pattern.locals())),
                Kind::Local(local, _) => return !bound.contains(local),
                _ => {}
            }
            false
        });
        !is_open && self.run.instance.level(expr) == Level::Constant && self.run.instance.is_pure(expr)
    }
}

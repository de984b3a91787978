//! Testing membership by the structure of a set's expression, so that the set is never built.

use std::cell::OnceCell;

use throng_model::{Binder, Expr, Kind, Op, Set, Value};

use super::binders::{domain_of, with_key};
use super::{Env, Evaluator};
use crate::error::Result;
use crate::values::{self, Access, apply, contains, equal, members, select, settle};

/// Says whether a value is in a set.
type Test<'t> = &'t dyn Fn(&Value) -> Result<bool>;

/// Says whether a value is in the set with this index.
type Tests<'t> = &'t dyn Fn(usize, &Value) -> Result<bool>;

impl Evaluator<'_> {
    /// `\subseteq`, `\cap` and `\`.
    #[inline(never)]
    pub(super) fn test_against(&self, op: Op, left: &Expr, set: &Expr, env: &Env) -> Result<Value> {
        let symbols = &self.model().symbols;
        let value = match self.value(left, env) {
            Err(fault) if op == Op::Intersection => {
                return fault.retry(|| self.keep(op, &self.value(set, env)?, left, env).map(Some));
            }
            value => value?,
        };
        if let Some(set) = self.handy(set, env)? {
            return apply(op, &[value, set], symbols);
        }
        if !matches!(value, Value::Lazy(_)) {
            return self.keep(op, &value, set, env);
        }
        match self.attempt_value(set, env)? {
            Some(set) => apply(op, &[value, set], symbols),
            None => self.keep(op, &value, set, env),
        }
    }

    /// Tests each of the `candidates` for `\subseteq`, `\cap` or `\`.
    fn keep(&self, op: Op, candidates: &Value, set: &Expr, env: &Env) -> Result<Value> {
        self.with_test(set, env, &mut |test| match op {
            Op::SubsetEq => values::is_subset_of(candidates.any_set()?, test).map(Value::Bool),
            _ => select(&members(candidates)?, |member| Ok(test(member)? == (op == Op::Intersection))).map(Value::Set),
        })
    }

    pub(super) fn is_member(&self, value: &Value, set: &Expr, env: &Env) -> Result<bool> {
        if let Some(set) = self.leaf(set, env) {
            return contains(set, value);
        }
        self.with_test(set, env, &mut |test| test(value).map(Value::Bool))?.bool()
    }

    /// Runs `then` with a test for `set`. Each part of `set` is evaluated at most once, and only if a test needs it.
    fn with_test(&self, set: &Expr, env: &Env, then: &mut dyn FnMut(Test) -> Result<Value>) -> Result<Value> {
        if let Some(set) = self.handy(set, env)? {
            return then(&|value| contains(&set, value));
        }
        match &set.kind {
            Kind::Op(op, operands) => self.with_operator_test(set, *op, operands, env, then),
            Kind::Bind(Binder::Filter, bounds, body) if bounds.len() == 1 => {
                self.with_part(domain_of(&bounds[0])?, env, &mut |in_domain| {
                    let holds = |value: &Value| {
                        with_key(bounds, &settle(value.clone())?, env, &mut |env| self.truth(body, env))
                    };
                    then(&|value| Ok(in_domain(value)? && holds(value)?))
                })
            }
            Kind::Prime(inner) => self.with_primed_test(inner, env, then),
            _ => match self.branch(set, env) {
                Ok(Some(branch)) => self.with_part(branch, env, then),
                Ok(None) => match self.unfold(set, env, |inner, env| self.with_part(inner, env, then))? {
                    Some(result) => Ok(result),
                    None => self.with_plain_test(set, env, then),
                },
                Err(fault) => then(&|_| Err(fault.clone())),
            },
        }
    }

    /// `with_test` for a part of a set, one level deeper. Faults of the test itself keep their way to its caller.
    fn with_part(&self, set: &Expr, env: &Env, then: &mut dyn FnMut(Test) -> Result<Value>) -> Result<Value> {
        self.deeper(|| self.with_test(set, env, then))
    }

    fn with_primed_test(&self, set: &Expr, env: &Env, then: &mut dyn FnMut(Test) -> Result<Value>) -> Result<Value> {
        then(&|value| self.in_next(|next| next.deeper(|| next.is_member(value, set, env))))
    }

    fn with_operator_test(
        &self,
        set: &Expr,
        op: Op,
        operands: &[Expr],
        env: &Env,
        then: &mut dyn FnMut(Test) -> Result<Value>,
    ) -> Result<Value> {
        let mut with_all = |sets: &[&Expr], combine: &dyn Fn(Tests, &Value) -> Result<bool>| {
            self.with_tests(sets, env, &mut |tests| then(&|value| combine(tests, value)))
        };
        match (op, operands) {
            (Op::Union, [a, b]) => with_all(&[a, b], &|tests, value| Ok(tests(0, value)? || tests(1, value)?)),
            (Op::Intersection, [a, b]) => with_all(&[a, b], &|tests, value| Ok(tests(0, value)? && tests(1, value)?)),
            (Op::Difference, [a, b]) => with_all(&[a, b], &|tests, value| Ok(tests(0, value)? && !tests(1, value)?)),
            (Op::Subsets, [base]) => {
                with_all(&[base], &|tests, value| values::is_subset_of(value, &|member| tests(0, member)))
            }
            (Op::Sequences, [base]) => {
                with_all(&[base], &|tests, value| values::is_sequence_of(value, &|item| tests(0, item)))
            }
            (Op::Functions, [domain, range]) => {
                let known = OnceCell::new();
                with_all(&[range], &|tests, value| {
                    values::is_function_of(value, self.once(&known, domain, env)?.any_set()?, &|_, item| tests(0, item))
                })
            }
            (Op::Product, _) => {
                let domain = Value::Set(Set::one_to(operands.len()));
                with_all(&operands.iter().collect::<Vec<_>>(), &|tests, value| {
                    values::is_function_of(value, &domain, tests)
                })
            }
            (Op::Records, _) => {
                let fields = operands.chunks_exact(2).map(|field| Ok((self.value(&field[0], env)?, &field[1])));
                let mut fields = fields.collect::<Result<Vec<_>>>()?;
                fields.sort_by(|a, b| a.0.cmp(&b.0));
                let (names, sets): (Vec<_>, Vec<_>) = fields.into_iter().unzip();
                let domain = Value::set(names);
                with_all(&sets, &|tests, value| values::is_function_of(value, &domain, tests))
            }
            (Op::SetOf, _) => {
                let known: smallvec::SmallVec<[_; 4]> = operands.iter().map(|_| OnceCell::new()).collect();
                let is = |at: usize, value: &Value| equal(value, self.once(&known[at], &operands[at], env)?);
                then(&|value| any(operands.len(), |at| is(at, value)))
            }
            (Op::BigUnion, [sets]) => match &sets.kind {
                Kind::Op(Op::SetOf, sets) => {
                    with_all(&sets.iter().collect::<Vec<_>>(), &|tests, value| any(sets.len(), |at| tests(at, value)))
                }
                Kind::Bind(Binder::Map, bounds, body) => {
                    then(&|value| self.find(bounds, env, &mut |env| self.deeper(|| self.is_member(value, body, env))))
                }
                _ => self.with_plain_test(set, env, then),
            },
            _ => self.with_plain_test(set, env, then),
        }
    }

    fn with_tests(&self, sets: &[&Expr], env: &Env, then: &mut dyn FnMut(Tests) -> Result<Value>) -> Result<Value> {
        if let [only] = sets {
            return self.with_part(only, env, &mut |test| then(&|_, value| self.deeper(|| test(value))));
        }
        if sets.is_empty() {
            return then(&|_, _| Ok(false));
        }
        let (front, back) = sets.split_at(sets.len() / 2);
        self.with_tests(front, env, &mut |in_front| {
            self.with_tests(back, env, &mut |in_back| {
                then(&|at, value| if at < front.len() { in_front(at, value) } else { in_back(at - front.len(), value) })
            })
        })
    }

    /// The test that needs the set's value, or else the part of a function or record that is the set.
    fn with_plain_test(&self, set: &Expr, env: &Env, then: &mut dyn FnMut(Test) -> Result<Value>) -> Result<Value> {
        let known = OnceCell::new();
        then(&|value| match self.once(&known, set, env) {
            Ok(set) => contains(set, value),
            Err(fault) => {
                fault.retry(|| self.enter_application(set, env, &mut |part, env| self.is_member(value, part, env)))
            }
        })
    }

    fn once<'v>(&self, known: &'v OnceCell<Value>, expr: &Expr, env: &Env) -> Result<&'v Value> {
        match known.get() {
            Some(value) => Ok(value),
            None => self.value(expr, env).map(|value| known.get_or_init(|| value)),
        }
    }
}

fn any(count: usize, test: impl Fn(usize) -> Result<bool>) -> Result<bool> {
    (0..count).try_fold(false, |found, at| Ok(found || test(at)?))
}

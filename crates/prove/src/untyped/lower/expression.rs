//! The symbolic value of an expression.

use throng_model::{Expr, Kind, LocalId, Native, Op, Span, Update, Value, VariableId};

use super::Lowering;
use super::scope::{Binding, Env, Known, find, unfold, with_values};
use super::symbolic::{Form, Part, Set, Symbolic};
use crate::Stop;
use crate::logic::{Sort, Term};

/// Deeper nesting means a recursion that the known values do not end.
const DEEPEST: usize = 600;
/// The most expressions to evaluate in one pass.
const EFFORT: u64 = 3_000_000;

impl Lowering<'_> {
    /// Runs the evaluation of one expression, within the limits.
    pub fn nested<T>(&mut self, span: Span, run: impl FnOnce(&mut Self) -> Result<T, Stop>) -> Result<T, Stop> {
        self.effort += 1;
        if self.effort.is_multiple_of(256) {
            Stop::poll(self.control)?;
        }
        if self.depth >= DEEPEST || self.effort > EFFORT {
            self.effort = EFFORT;
            return Err(Stop::unsupported(span, "recursion whose depth depends on the state or the size"));
        }
        let outer = self.span;
        self.span = if span == Span::NONE { outer } else { span };
        self.depth += 1;
        let result = run(self);
        self.depth -= 1;
        self.span = outer;
        result
    }

    pub fn value(&mut self, expr: &Expr, env: &Env) -> Result<Symbolic, Stop> {
        self.nested(expr.span, |this| this.value_here(expr, env))
    }

    pub fn truth(&mut self, expr: &Expr, env: &Env) -> Result<Term, Stop> {
        let value = self.value(expr, env)?;
        Ok(self.boolean(&value))
    }

    pub fn set_of(&mut self, expr: &Expr, env: &Env) -> Result<Set, Stop> {
        let value = self.value(expr, env)?;
        self.set(&value)
    }

    fn value_here(&mut self, expr: &Expr, env: &Env) -> Result<Symbolic, Stop> {
        let truth = match &expr.kind {
            Kind::Literal(value) => return self.literal(value),
            &Kind::Parameter(id) => return self.parameter(id),
            &Kind::Variable(id) => return self.variable(id),
            Kind::Local(local, arguments) if arguments.is_empty() => return self.local(*local, env),
            Kind::Call(id, arguments) if arguments.is_empty() => {
                let cached = self.pass.definitions.get(id).cloned();
                let (value, known) = self.cached(cached, &self.model[*id].body, &None)?;
                self.pass.definitions.extend(known.map(|known| (*id, known)));
                self.name_sort(*id, &value);
                return Ok(value);
            }
            Kind::Local(..) | Kind::Call(..) | Kind::Let(..) => {
                let (body, env) = unfold(self.model, expr, env).ok_or_else(|| self.unsupported("this operator"))?;
                return self.value(&body, &env);
            }
            Kind::Op(op, operands) => {
                let operands =
                    operands.iter().map(|operand| self.value(operand, env)).collect::<Result<Vec<_>, _>>()?;
                return self.operate(*op, &operands);
            }
            Kind::If(condition, then, otherwise) => {
                return self.cases(&[(condition.clone(), then.clone())], Some(otherwise), env);
            }
            Kind::Case(arms, default) => return self.cases(arms, default.as_ref(), env),
            Kind::Bind(binder, bounds, body) => return self.bind(*binder, bounds, body, env),
            Kind::Except(function, updates) => {
                let function = self.value(function, env)?;
                return updates.iter().try_fold(function, |old, update| self.except(&old, &update.path, update, env));
            }
            Kind::Prime(inner) => return self.in_next_state(inner, env),
            Kind::Action(_, _, body) => return self.value(body, env),
            Kind::Native(native, operands) => return self.native(*native, operands, env),

            Kind::And(all) => self.junction(all, true, env)?,
            Kind::Or(all) => self.junction(all, false, env)?,
            Kind::Implies(premise, conclusion) => {
                self.junction(&[premise.clone().negated(), conclusion.clone()], false, env)?
            }
            Kind::Unchanged(inner) => {
                let (after, before) = (self.in_next_state(inner, env)?, self.value(inner, env)?);
                self.equal(&after, &before)?
            }
            Kind::StepOrStutter(..) | Kind::ChangingStep(..) => self.truth(&spelt_out(expr), env)?,
            Kind::Enabled(_) => return Err(self.unsupported("`ENABLED`")),
            Kind::RecursiveFunction(..) => return Err(self.unsupported("recursive functions")),
            Kind::Temporal(..) => return Err(self.unsupported("a temporal formula in this place")),
            Kind::Compose(..) | Kind::Relation(..) | Kind::Lambda(..) => return Err(self.unsupported("this construct")),
        };
        Ok(Form::Bool(truth).into())
    }

    pub fn literal(&self, value: &Value) -> Result<Symbolic, Stop> {
        Symbolic::literal(value).ok_or_else(|| self.unsupported("this value"))
    }

    fn variable(&mut self, id: VariableId) -> Result<Symbolic, Stop> {
        if let Some(value) = self.pass.current.get(id.index()).filter(|_| !self.primed) {
            return Ok(value.clone());
        }
        self.assigned_reads += 1;
        let value = self.assigned.get(id.index()).cloned().flatten();
        value.ok_or_else(|| self.unsupported(&format!("reading `{}` before it has a value", self.model[id].name)))
    }

    fn in_next_state(&mut self, expr: &Expr, env: &Env) -> Result<Symbolic, Stop> {
        if self.primed || self.pass.current.is_empty() {
            return Err(self.unsupported("a prime in this place"));
        }
        self.primed = true;
        let value = self.value(expr, env);
        self.primed = false;
        value
    }

    fn local(&mut self, local: LocalId, env: &Env) -> Result<Symbolic, Stop> {
        match find(env, local).ok_or_else(|| self.unsupported("this name"))? {
            (Binding::Value(value), _) => Ok(value.clone()),
            (Binding::Named(expr, own, cache), holder) => {
                let cached = cache.borrow().clone();
                let (value, known) = self.cached(cached, expr, own.as_ref().unwrap_or(holder))?;
                if known.is_some() {
                    cache.replace(known);
                }
                Ok(value)
            }
        }
    }

    /// The value of a name, and what to remember of it if it is new and depends on the current state alone.
    fn cached(&mut self, cached: Option<Known>, expr: &Expr, env: &Env) -> Result<(Symbolic, Option<Known>), Stop> {
        if let Some((value, faults)) = cached.filter(|_| !self.primed) {
            self.pass.faults.extend(faults);
            return Ok((value, None));
        }
        let reads = self.assigned_reads;
        let (value, faults) = self.apart(|this| this.value(expr, env))?;
        self.pass.faults.extend(faults.iter().cloned());
        Ok((value.clone(), (reads == self.assigned_reads).then_some((value, faults))))
    }

    /// Each operand is evaluated only if those before it leave the result open.
    fn junction(&mut self, operands: &[Expr], conjunction: bool, env: &Env) -> Result<Term, Stop> {
        let mut result = Term::bool(conjunction);
        for operand in operands {
            let open = if conjunction { result } else { self.logic.not(result) };
            if open == Term::FALSE {
                break;
            }
            let truth = self.within(&[], open, |this| this.truth(operand, env))?;
            result = if conjunction { self.logic.and([result, truth]) } else { self.logic.or([result, truth]) };
        }
        Ok(result)
    }

    fn cases(&mut self, arms: &[(Expr, Expr)], default: Option<&Expr>, env: &Env) -> Result<Symbolic, Stop> {
        let [(condition, then), rest @ ..] = arms else {
            let Some(default) = default else {
                self.require(Term::FALSE, "no arm of this `CASE` may apply");
                return Ok(Symbolic::default());
            };
            return self.value(default, env);
        };
        let met = self.truth(condition, env)?;
        let (unmet, mut values) = (self.logic.not(met), [Symbolic::default(), Symbolic::default()]);
        if met != Term::FALSE {
            values[0] = self.within(&[], met, |this| this.value(then, env))?;
        }
        if unmet != Term::FALSE {
            values[1] = self.within(&[], unmet, |this| this.cases(rest, default, env))?;
        }
        Ok(self.select(met, &values[0], &values[1]))
    }

    fn except(&mut self, old: &Symbolic, path: &[Expr], update: &Update, env: &Env) -> Result<Symbolic, Stop> {
        let [key, rest @ ..] = path else {
            return self.value(&update.value, &with_values(env, [(update.old, old.clone())]));
        };
        self.require_function(old)?;
        let key = self.value(key, env)?;
        let (found, inner) = self.look_up(old, &key)?;
        if found == Term::FALSE {
            return Ok(old.clone());
        }
        let new = self.within(&[], found, |this| this.except(&inner, rest, update, env))?;
        self.overwrite(old, &key, &new)
    }

    fn native(&mut self, native: Native, operands: &[Expr], env: &Env) -> Result<Symbolic, Stop> {
        match (native, operands) {
            (Native::Assert, [condition, _]) => {
                let condition = self.truth(condition, env)?;
                self.require(condition, "this assertion may fail");
            }
            (Native::Print, [_, value]) => return self.value(value, env),
            (Native::PrintT, _) => {}
            _ => return Err(self.unsupported(&format!("`{}`", native.name()))),
        }
        Ok(Form::Bool(Term::TRUE).into())
    }

    fn operate(&mut self, op: Op, operands: &[Symbolic]) -> Result<Symbolic, Stop> {
        let fields = || operands.chunks(2).filter_map(|pair| Some((pair[0].known()?, pair.get(1)?.clone())));
        let truth = match (op, operands) {
            (Op::Not, [a]) => {
                let a = self.boolean(a);
                self.logic.not(a)
            }
            (Op::Equivalent, [a, b]) => {
                let (a, b) = (self.boolean(a), self.boolean(b));
                self.logic.equal(a, b)
            }
            (Op::Equal, [a, b]) => self.equal(a, b)?,
            (Op::In, [member, set]) => {
                let set = self.set(set)?;
                self.contains(&set, member)?
            }
            (Op::SubsetEq, [a, b]) => {
                let (a, b) = (self.set(a)?, self.set(b)?);
                self.subset(&a, &b)?
            }
            (Op::Tuple, _) => return Ok(Symbolic::tuple(operands.iter().cloned())),
            (Op::Record, _) => return Ok(Symbolic::record(fields())),
            (Op::Records | Op::Product, _) => {
                let positions = (1..).map(Value::Int).zip(operands.iter().cloned());
                let factors: Vec<_> = if op == Op::Records { fields().collect() } else { positions.collect() };
                let factors = factors.into_iter().map(|(key, set)| Ok((key, self.set(&set)?)));
                let factors = factors.collect::<Result<_, Stop>>()?;
                return self.product(factors).map(Symbolic::from);
            }
            (Op::Apply, [function, key]) => {
                let (found, value) = self.look_up(function, key)?;
                self.require(found, "this function may be applied outside its domain");
                return Ok(value);
            }
            (Op::Maplet, [key, value]) => {
                return self.tabulate(&Set::Listed([Part::single(key.clone())].into()), |_, _| Ok(value.clone()));
            }
            (Op::Merge, [first, second]) => return self.merge_functions(first, second),
            _ => return self.operate_on_sets(op, operands),
        };
        Ok(Form::Bool(truth).into())
    }

    fn operate_on_sets(&mut self, op: Op, operands: &[Symbolic]) -> Result<Symbolic, Stop> {
        let set = match (op, operands) {
            (Op::SetOf, _) => self.listed(operands.iter().cloned().map(Part::single).collect()),
            (Op::Interval, [low, high]) => Set::Range(self.integer(low), self.integer(high)),
            (Op::Naturals | Op::Integers, _) => {
                let zero = self.logic.int(0);
                let part = self.comprehension(Sort::Int, |this, number| match op {
                    Op::Naturals => this.logic.less_equal(zero, number),
                    _ => Term::TRUE,
                });
                Set::Listed([part].into())
            }
            (Op::Domain, [function]) => {
                self.require_function(function)?;
                self.keys(function)
            }
            (Op::Union | Op::Intersection | Op::Difference | Op::Functions, [a, b]) => {
                let (a, b) = (self.set(a)?, self.set(b)?);
                match op {
                    Op::Union => self.union(&a, &b)?,
                    Op::Functions => self.functions(&a, &b)?,
                    _ => self.filter(&a, |this, member| {
                        let inside = this.contains(&b, member)?;
                        Ok(if op == Op::Intersection { inside } else { this.logic.not(inside) })
                    })?,
                }
            }
            (Op::BigUnion | Op::Subsets | Op::Cardinality | Op::IsFiniteSet, [set]) => {
                let set = self.set(set)?;
                match op {
                    Op::BigUnion => self.flatten(&set)?,
                    Op::Subsets => self.subsets(&set)?,
                    Op::Cardinality => {
                        return self.cardinality(&set).map(|size| Form::scalar(&self.logic, size).into());
                    }
                    _ => return self.is_finite(&set),
                }
            }
            _ => return self.operate_on_numbers(op, operands),
        };
        Ok(set.into())
    }

    fn is_finite(&mut self, set: &Set) -> Result<Symbolic, Stop> {
        let parts = if let Set::Range(..) = set { Vec::new() } else { self.parts(set)? };
        if parts.iter().flat_map(|part| &part.vars).any(|&var| self.logic.var_sort(var) == Sort::Int) {
            return Err(self.unsupported("whether a set of integers is finite"));
        }
        Ok(Form::Bool(Term::TRUE).into())
    }

    /// Known operands go to the reference evaluator, whatever the operator.
    fn operate_on_numbers(&mut self, op: Op, operands: &[Symbolic]) -> Result<Symbolic, Stop> {
        let known = operands.iter().map(Symbolic::known).collect::<Option<Vec<_>>>();
        let result = known.and_then(|known| throng_eval::apply(op, &known, &self.model.symbols).ok());
        if let Some(value) = result.as_ref().and_then(Symbolic::literal) {
            return Ok(value);
        }
        match op {
            Op::Reals | Op::Strings => Err(self.unsupported("this infinite set")),
            Op::Sequences | Op::Length | Op::Head | Op::Tail | Op::Append | Op::Concatenate | Op::SubSequence => {
                Err(self.unsupported("sequences whose length or contents vary"))
            }
            _ => self.calculate(op, operands),
        }
    }
}

/// `[A]_v` and `<<A>>_v` in terms of `UNCHANGED`.
pub fn spelt_out(expr: &Expr) -> Expr {
    let unchanged = |subscript: &Expr| Expr::new(Kind::Unchanged(subscript.clone()), expr.span);
    match &expr.kind {
        Kind::StepOrStutter(action, subscript) => Expr::any([unchanged(subscript), action.clone()], expr.span),
        Kind::ChangingStep(action, subscript) => Expr::all([action.clone(), unchanged(subscript).negated()], expr.span),
        _ => expr.clone(),
    }
}

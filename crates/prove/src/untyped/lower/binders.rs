//! Quantifiers, set and function constructors, and `CHOOSE`.

use throng_model::{Binder, Bound, Expr, Value};

use super::Lowering;
use super::scope::{Env, with_values};
use super::shape::Pattern;
use super::symbolic::{Form, Part, Set, Symbolic};
use crate::Stop;
use crate::logic::{Term, Var};
use crate::untyped::terms::{every, some};

impl Lowering<'_> {
    pub fn bind(&mut self, binder: Binder, bounds: &[Bound], body: &Expr, env: &Env) -> Result<Symbolic, Stop> {
        let sets = bounds.iter().map(|bound| self.domain_of(bound, env)).collect::<Result<Vec<_>, _>>()?;
        if let Binder::Forall | Binder::Exists = binder {
            let exists = binder == Binder::Exists;
            let found = self.witnessed(bounds, &sets, body, exists, env)?;
            return Ok(Form::Bool(if exists { found } else { self.logic.not(found) }).into());
        }
        let domain = match &sets[..] {
            [only] => only.clone(),
            _ => {
                sets.iter().filter(|_| binder == Binder::Function).for_each(|set| self.index_by(set));
                self.product((1..).map(Value::Int).zip(sets).collect())?
            }
        };
        let value = |this: &mut Self, member: &Symbolic| {
            let items = if bounds.len() == 1 { vec![member.clone()] } else { this.items(member, bounds.len())? };
            let env =
                bounds.iter().zip(&items).try_fold(env.clone(), |env, (bound, item)| this.give(bound, item, &env))?;
            this.value(body, &env)
        };
        match binder {
            Binder::Function => self.tabulate(&domain, |this, key| value(this, &key)),
            Binder::Map => {
                let mut parts = self.parts(&domain)?;
                for part in &mut parts {
                    part.element = self.within(&part.vars, part.guard, |this| value(this, &part.element))?;
                }
                Ok(self.listed(parts).into())
            }
            _ => {
                let kept =
                    self.filter(&domain, |this, member| value(this, member).map(|truth| this.boolean(&truth)))?;
                if binder == Binder::Choose { self.choose(&kept) } else { Ok(kept.into()) }
            }
        }
    }

    pub fn domain_of(&mut self, bound: &Bound, env: &Env) -> Result<Set, Stop> {
        let domain = bound.domain.as_ref().ok_or_else(|| self.unsupported("a bound name without a set"))?;
        self.set_of(domain, env)
    }

    /// The scope in which the bound names stand for `value`.
    pub fn give(&mut self, bound: &Bound, value: &Symbolic, env: &Env) -> Result<Env, Stop> {
        let values = match &bound.pattern {
            throng_model::Pattern::Name(_) => vec![value.clone()],
            throng_model::Pattern::Tuple(names) => self.items(value, names.len())?,
        };
        Ok(with_values(env, bound.pattern.locals().iter().copied().zip(values)))
    }

    fn items(&mut self, tuple: &Symbolic, length: usize) -> Result<Vec<Symbolic>, Stop> {
        let keys = Vec::from_iter((1..=length as i64).map(Value::Int));
        let fits = self.any_form(tuple, |this, form| this.has_keys(form, &keys))?;
        self.require(fits, "a member of this set may not be a tuple of the right length");
        keys.into_iter().map(|key| Ok(self.look_up(tuple, &Form::Constant(key).into())?.1)).collect()
    }

    /// Whether the body has the truth value `wanted` for some members of the sets.
    fn witnessed(
        &mut self,
        bounds: &[Bound],
        sets: &[Set],
        body: &Expr,
        wanted: bool,
        env: &Env,
    ) -> Result<Term, Stop> {
        let ([bound, bounds @ ..], [set, sets @ ..]) = (bounds, sets) else {
            let truth = self.truth(body, env)?;
            return Ok(if wanted { truth } else { self.logic.not(truth) });
        };
        let rest = |this: &mut Self, member: &Symbolic| {
            let env = this.give(bound, member, env)?;
            this.witnessed(bounds, sets, body, wanted, &env)
        };
        if self.is_second_order(set) {
            return self.some_subset(set, rest);
        }
        let mut cases = Vec::new();
        for part in self.parts(set)? {
            let truth = self.within(&part.vars, part.guard, |this| rest(this, &part.element))?;
            let both = self.logic.and([part.guard, truth]);
            cases.push(some(&mut self.logic, &part.vars, both));
        }
        Ok(self.logic.or(cases))
    }

    /// Among known values, the least, as the reference evaluator takes it. Among the members of a sort, any.
    fn choose(&mut self, candidates: &Set) -> Result<Symbolic, Stop> {
        let mut entries = self.by_pattern(candidates)?;
        entries.sort_by(|a, b| a.key.cmp(&b.key));
        let parts = Vec::from_iter(entries.iter().map(|entry| entry.part.clone()));
        let possible = self.some_member(&parts, |_, _| Ok(Term::TRUE))?;
        self.require(possible, "this `CHOOSE` may have no candidate");
        match &parts[..] {
            _ if entries.iter().all(|entry| matches!(entry.key, Pattern::Constant(_))) => {
                Ok(self.first_of(parts.into_iter().map(|part| (part.guard, part.element)).collect()))
            }
            [part @ Part { vars, .. }] if vars.len() == 1 => {
                let chosen = self.choice_function(vars[0], part.guard);
                Ok(part.at(&mut self.logic, &[chosen]).1)
            }
            _ => Err(self.unsupported("`CHOOSE` among values of several forms")),
        }
    }

    /// A value of `var` that satisfies `condition` if any does, as a function of its other variables.
    fn choice_function(&mut self, var: Var, condition: Term) -> Term {
        let rigid = self.rigid();
        let logic = &mut self.logic;
        let (sort, closed) = (logic.var_sort(var), logic.forall(&[var], condition));
        let outer = logic.free_vars(closed).to_vec();
        let (arguments, key) = (logic.vars(&outer), (sort, self.names.standardise(logic, closed).1));
        let sorts = Vec::from_iter(outer.iter().map(|&var| logic.var_sort(var)));
        if let Some(&symbol) = self.pass.choices.get(&key).filter(|_| outer.len() < 2) {
            return logic.apply(symbol, &arguments);
        }
        let symbol = logic.rigid_symbol("chosen", &sorts, sort);
        let (chosen, candidate, finite) =
            (logic.apply(symbol, &arguments), logic.var(var), logic.apply(self.finite, &[]));
        let (suits, least) = (logic.substitute(condition, &[var], &[chosen]), logic.less_equal(chosen, candidate));
        let least = logic.implies(finite, least);
        let both = logic.and([suits, least]);
        let axiom = logic.implies(condition, both);
        let axiom = every(logic, &[&outer[..], &[var]].concat(), axiom);
        self.pass.choices.insert(key, symbol);
        if logic.symbols_in([condition]).iter().all(|symbol| rigid.contains(symbol)) {
            self.pass.rigid.push(symbol);
            self.pass.axioms.push(axiom);
        } else {
            self.pass.choice_axioms.push((symbol, axiom));
        }
        chosen
    }

    /// The axioms of the choices that these terms make in the current state.
    pub fn choices_in(&mut self, terms: &[Term]) -> Term {
        let mut axioms = Vec::new();
        // An axiom mentions only earlier choices.
        for &(symbol, axiom) in self.pass.choice_axioms.iter().rev() {
            if self.logic.symbols_in(terms.iter().chain(&axioms).copied()).contains(&symbol) {
                axioms.push(axiom);
            }
        }
        self.logic.and(axioms)
    }
}

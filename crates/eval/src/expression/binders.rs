//! Quantifiers, `CHOOSE`, and the constructors of sets and functions.

use smallvec::SmallVec;
use throng_model::{Binder, Bound, Expr, LazySet, Set, Value};

use super::env::components;
use super::{Env, Evaluator};
use crate::error::{Brief, Cause, Fault, Result};
use crate::values::{self, Access, MAX_SET_SIZE, Members, check_size, function_on, members, set_of, size};

/// The most candidates that a set is built from. More would take hours.
const MAX_CANDIDATES: u64 = 1 << 32;

/// An interval is cheap to go through, whatever the patience.
const SHORT_INTERVAL: u64 = 1 << 16;

pub type Domains = SmallVec<[Value; 2]>;

impl Evaluator<'_> {
    #[inline(never)]
    pub(super) fn binder(&self, binder: Binder, bounds: &[Bound], body: &Expr, env: &Env) -> Result<Value> {
        match binder {
            Binder::Forall | Binder::Exists => {
                let wanted = binder == Binder::Exists;
                let found = self.find(bounds, env, &mut |env| Ok(self.truth(body, env)? == wanted))?;
                Ok(Value::Bool(found == wanted))
            }
            Binder::Choose => self.choose(bounds, body, env),
            Binder::Filter => self.filter(bounds, body, env),
            Binder::Map => self.map(bounds, body, env),
            Binder::Function => {
                let domain = self.listed_domain(bounds, env)?;
                let values = domain.iter().map(|key| with_key(bounds, key, env, &mut |env| self.settled(body, env)));
                let values = values.collect::<Result<_>>()?;
                Ok(function_on(domain, values))
            }
        }
    }

    /// Whether `test` holds of some binding. It tries them in order, the first name changing fastest, as in TLC.
    pub(super) fn find(&self, bounds: &[Bound], env: &Env, test: &mut dyn FnMut(&Env) -> Result<bool>) -> Result<bool> {
        find_in(bounds, &self.domains(bounds, env)?, env, test)
    }

    pub(super) fn domains(&self, bounds: &[Bound], env: &Env) -> Result<Domains> {
        let value = |bound| {
            let domain = domain_of(bound)?;
            let set = self.range(domain, env)?;
            set.any_set().map_err(|fault| self.place(fault, domain, env))?;
            Ok(set)
        };
        bounds.iter().map(value).collect()
    }

    /// The set of all keys: with several bounds, of tuples.
    pub(super) fn keys(&self, bounds: &[Bound], env: &Env) -> Result<Value> {
        let mut domains = self.domains(bounds, env)?;
        if domains.len() == 1 { Ok(domains.remove(0)) } else { values::product(&Value::tuple(domains)) }
    }

    pub(super) fn listed_domain(&self, bounds: &[Bound], env: &Env) -> Result<Set> {
        let keys = self.keys(bounds, env)?;
        self.check_effort(&keys)?;
        members(&keys)
    }

    fn check_effort(&self, set: &Value) -> Result<()> {
        let Value::Lazy(lazy) = set else { return Ok(()) };
        let limit = match (self.run.patience.get(), &**lazy) {
            (None, _) => MAX_CANDIDATES,
            (Some(_), LazySet::Interval(..)) => SHORT_INTERVAL,
            (Some(patience), _) => patience,
        };
        match size(set) {
            values::Size::Finite(size) if size > limit => {
                Err(Fault::because(Cause::Unbounded, format!("{} has more than {limit} members to try", Brief(set))))
            }
            _ => Ok(()),
        }
    }

    fn choose(&self, bounds: &[Bound], body: &Expr, env: &Env) -> Result<Value> {
        let candidates = self.keys(bounds, env)?;
        for candidate in Members::of(&candidates)? {
            if with_key(bounds, &candidate, env, &mut |env| self.truth(body, env))? {
                return Ok(candidate);
            }
        }
        Err(Fault::new(format!("no member of {} satisfies this CHOOSE", Brief(&candidates))))
    }

    fn filter(&self, bounds: &[Bound], body: &Expr, env: &Env) -> Result<Value> {
        let candidates = self.keys(bounds, env)?;
        self.check_effort(&candidates)?;
        let mut kept = Vec::new();
        for candidate in Members::of(&candidates)? {
            if with_key(bounds, &candidate, env, &mut |env| self.truth(body, env))? {
                kept.push(candidate);
                check_size(kept.len())?;
            }
        }
        Ok(Value::Set(Set::from_sorted(kept)))
    }

    fn map(&self, bounds: &[Bound], body: &Expr, env: &Env) -> Result<Value> {
        let mut images = Vec::new();
        let mut compact_at = 1 << 16;
        self.find(bounds, env, &mut |env| {
            images.push(self.settled(body, env)?);
            if images.len() > compact_at {
                images = set_of(std::mem::take(&mut images))?.to_vec();
                compact_at = (4 * images.len()).clamp(compact_at, 2 * MAX_SET_SIZE);
            }
            Ok(false)
        })?;
        set_of(images).map(Value::Set)
    }
}

pub fn domain_of(bound: &Bound) -> Result<&Expr> {
    bound.domain.as_ref().ok_or_else(|| {
        Fault::new("cannot evaluate a quantifier or CHOOSE without a set to range over")
            .help("add `\\in S`, or have the configuration replace the definition with a model value")
    })
}

fn find_in(bounds: &[Bound], domains: &[Value], env: &Env, test: &mut dyn FnMut(&Env) -> Result<bool>) -> Result<bool> {
    let ([bounds @ .., bound], [domains @ .., domain]) = (bounds, domains) else { return test(env) };
    let mut passes = |member: &Value| find_in(bounds, domains, &env.bind(&bound.pattern, member)?, test);
    if let Value::Set(members) = domain {
        for member in members.iter() {
            if passes(member)? {
                return Ok(true);
            }
        }
    } else {
        for member in Members::of(domain)? {
            if passes(&member)? {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// The value that `key` gives each bound.
pub fn split_key<'k>(bounds: &[Bound], key: &'k Value) -> Result<&'k [Value]> {
    if bounds.len() == 1 { Ok(std::slice::from_ref(key)) } else { components(key, bounds.len()) }
}

/// Runs `then` with the names bound to the parts of `key`.
#[inline]
pub fn with_key<T>(bounds: &[Bound], key: &Value, env: &Env, then: &mut dyn FnMut(&Env) -> Result<T>) -> Result<T> {
    fn bind<T>(bounds: &[Bound], values: &[Value], env: &Env, then: &mut dyn FnMut(&Env) -> Result<T>) -> Result<T> {
        let ([bound, bounds @ ..], [value, values @ ..]) = (bounds, values) else { return then(env) };
        bind(bounds, values, &env.bind(&bound.pattern, value)?, then)
    }
    match bounds {
        [bound] => then(&env.bind(&bound.pattern, key)?),
        _ => bind(bounds, split_key(bounds, key)?, env, then),
    }
}

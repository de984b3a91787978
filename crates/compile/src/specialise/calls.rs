//! Calls. Most are inlined; a recursive operator becomes a function of its arguments and of all else that it reads.

use std::rc::Rc;

use hashbrown::{HashMap, HashSet};
use throng_eval::Level;
use throng_model::{Binder, DefinitionId, Expr, Kind, LocalId, Op};

use super::scope::{Meaning, Scope};
use super::{Mode, Specialiser};
use crate::terms::{Head, Local, Operands, Recursion, Side, Term};

/// How deep recursive operators may nest while they are being specialised.
const DEEPEST_RECURSION: usize = 24;
/// How many names and calls may hide a function constructor.
const LONGEST_DETOUR: usize = 16;

type Scoped<'a> = (&'a Expr, Rc<Scope<'a>>);

/// An operator with the scope that it was written in.
#[derive(Clone)]
pub struct Operator<'a> {
    pub parameters: &'a [LocalId],
    body: &'a Expr,
    home: Rc<Scope<'a>>,
}

/// A recursive operator's body and scope, then those of the operators that were passed to it.
#[derive(Clone)]
struct Identity<'a>(Side, Vec<Scoped<'a>>);

impl PartialEq for Identity<'_> {
    fn eq(&self, other: &Self) -> bool {
        let same = |(a, b): (&Scoped, &Scoped)| a.0.address() == b.0.address() && std::ptr::addr_eq(&*a.1, &*b.1);
        self.0 == other.0 && self.1.len() == other.1.len() && self.1.iter().zip(&other.1).all(same)
    }
}

/// How to call a recursive operator: its head, and what it reads besides its arguments.
type Callable = (Head, Vec<Local>);

#[derive(Default)]
pub struct Recursions<'a> {
    /// By the address of an operator's body.
    is_recursive: HashMap<usize, bool>,
    /// Likewise: whether its calls can go on without end. It is true while the answer is being sought.
    leads_to_cycle: HashMap<usize, bool>,
    callable: Vec<(Identity<'a>, Callable)>,
    open: usize,
}

impl<'a> Specialiser<'a> {
    pub(super) fn local(
        &mut self,
        name: LocalId,
        arguments: &'a [Expr],
        scope: &Rc<Scope<'a>>,
        mode: Mode,
    ) -> Option<Term> {
        if !arguments.is_empty() {
            let operator = self.operator_in(scope.deferred(name)?)?;
            let recurses = self.recurses(operator.body, &operator.home);
            return self.invoke(&operator, recurses, arguments, scope, mode);
        }
        match scope.find(name)? {
            (Meaning::Value(term), _) => Some(*term),
            (Meaning::Evaluated(term, side), _) => (*side == mode.side).then_some(*term),
            (Meaning::Deferred { expr, home, terms }, holder) => {
                let home = home.as_ref().unwrap_or(holder);
                if mode.acts {
                    // An action's binders enclose the rest of the step, so they must not reuse a level.
                    return Some(self.term(expr, &home.with(scope.depth, []), mode));
                }
                let known = &terms[mode.side as usize];
                known.set(known.get().or_else(|| Some(self.term(expr, home, mode))));
                known.get()
            }
        }
    }

    pub(super) fn call(
        &mut self,
        id: DefinitionId,
        arguments: &'a [Expr],
        scope: &Rc<Scope<'a>>,
        mode: Mode,
    ) -> Option<Term> {
        if let Some(constant) = self.constant(id) {
            return Some(constant);
        }
        let operator = self.definition(id);
        let recurses = self.recurses(operator.body, &operator.home);
        if !arguments.is_empty() || mode.acts || self.recursion.open > 0 && recurses {
            return self.invoke(&operator, recurses, arguments, scope, mode);
        }
        if let Some(&term) = self.definitions.get(&(id, mode.side)) {
            return Some(term);
        }
        let copies = std::mem::replace(&mut self.copies, 1);
        let term = self.invoke(&operator, recurses, &[], &operator.home, mode);
        self.copies = copies;
        self.definitions
            .extend(term.filter(|&term| !self.terms.facts(term).has_effect).map(|term| ((id, mode.side), term)));
        term
    }

    /// The value of a constant definition, unless it has none that is worth building.
    fn constant(&mut self, id: DefinitionId) -> Option<Term> {
        if let Some(&known) = self.constants.get(&id) {
            return known;
        }
        self.constants.insert(id, None);
        let definition = &self.instance.model()[id];
        if !definition.parameters.is_empty() || self.instance.level(&definition.body) != Level::Constant {
            return None;
        }
        let term = self.call(id, &[], &self.root.clone(), Mode { side: Side::Current, acts: false })?;
        if self.terms.filters_huge_set(term) {
            return None;
        }
        // The instance draws a random constant once, for both tiers.
        let value = match crate::constants::evaluate(self.terms, term) {
            Some(value) => Some(self.terms.constant(value)),
            None => self.instance.constant(id).and_then(|value| self.literal(&value)),
        };
        self.constants.insert(id, value);
        value
    }

    fn definition(&self, id: DefinitionId) -> Operator<'a> {
        let definition = &self.instance.model()[id];
        Operator { parameters: &definition.parameters, body: &definition.body, home: self.root.clone() }
    }

    /// The operator that an expression is or names.
    pub(super) fn operator_in(&self, (expr, home): Scoped<'a>) -> Option<Operator<'a>> {
        match &expr.kind {
            // A name that is passed on arrives wrapped anew each time, and must still be known as the same operator.
            Kind::Lambda(parameters, body) => match &body.kind {
                Kind::Local(name, arguments) if passes_on(parameters, arguments) => {
                    let named = home.deferred(*name).filter(|found| found.0.address() != expr.address())?;
                    crate::with_stack(|| self.operator_in(named))
                }
                Kind::Call(id, arguments) if passes_on(parameters, arguments) => Some(self.definition(*id)),
                _ => Some(Operator { parameters, body, home }),
            },
            Kind::Local(name, arguments) if arguments.is_empty() => {
                let (named, home) = home.deferred(*name).filter(|found| found.0.address() != expr.address())?;
                self.operator_in((named, home))
            }
            _ => None,
        }
    }

    /// An operator's body with values for its parameters.
    pub(super) fn apply_to_values(&mut self, operator: &Operator<'a>, values: &[Term], depth: u32, mode: Mode) -> Term {
        let names = operator.parameters.iter().zip(values).map(|(&name, &value)| (name, Meaning::Value(value)));
        self.settled(operator.body, &operator.home.with(depth, names), mode)
    }

    fn entered(operator: &Operator<'a>, arguments: &'a [Expr], scope: &Rc<Scope<'a>>) -> Rc<Scope<'a>> {
        let meanings = arguments.iter().map(|argument| Meaning::deferred(argument, Some(scope.clone())));
        operator.home.with(scope.depth, operator.parameters.iter().copied().zip(meanings))
    }

    fn invoke(
        &mut self,
        operator: &Operator<'a>,
        recurses: bool,
        arguments: &'a [Expr],
        scope: &Rc<Scope<'a>>,
        mode: Mode,
    ) -> Option<Term> {
        if !recurses {
            return Some(self.term(operator.body, &Self::entered(operator, arguments, scope), mode));
        }
        let call = self.recursive_call(operator, arguments, scope, mode.value())?;
        if !(mode.acts && self.terms.facts(call).reads_next()) {
            return Some(call);
        }
        // A recursive action may assign, so it is unfolded as far as the limit allows.
        self.recursion.open += 1;
        let unfolded =
            (self.recursion.open < DEEPEST_RECURSION).then(|| self.invoke(operator, false, arguments, scope, mode));
        self.recursion.open -= 1;
        unfolded?
    }

    fn recursive_call(
        &mut self,
        operator: &Operator<'a>,
        arguments: &'a [Expr],
        scope: &Rc<Scope<'a>>,
        mode: Mode,
    ) -> Option<Term> {
        let passed: Vec<_> = arguments.iter().map(|argument| self.operator_in((argument, scope.clone()))).collect();
        let values = arguments.iter().zip(&passed).filter(|(_, operator)| operator.is_none());
        let values: Operands = values.map(|(argument, _)| self.settled(argument, scope, mode)).collect();
        let all = [operator].into_iter().chain(passed.iter().flatten());
        let identity = Identity(mode.side, all.map(|operator| (operator.body, operator.home.clone())).collect());
        self.recur(identity, &values, &mut |this, parameters, depth| {
            let mut parameters = parameters.iter();
            let meanings = arguments.iter().zip(&passed).map(|(argument, passed)| match passed {
                Some(_) => Meaning::deferred(argument, Some(scope.clone())),
                None => Meaning::Evaluated(parameters.next().copied().unwrap_or(Term::FAIL), mode.side),
            });
            this.settled(
                operator.body,
                &operator.home.with(depth, operator.parameters.iter().copied().zip(meanings)),
                mode,
            )
        })
    }

    /// Calls the recursive operator whose body `build` makes from its parameters and their depth.
    fn recur(
        &mut self,
        identity: Identity<'a>,
        arguments: &[Term],
        build: &mut dyn FnMut(&mut Self, &[Term], u32) -> Term,
    ) -> Option<Term> {
        let known = self.recursion.callable.iter().rfind(|known| known.0 == identity).map(|known| known.1.clone());
        let (mut head, captured) = known.or_else(|| self.define(identity, arguments.len() as u32, build))?;
        let operands: Operands =
            captured.into_iter().map(|local| self.terms.local(local)).chain(arguments.iter().copied()).collect();
        if let Head::Recur { call: call @ 1.., .. } = &mut head {
            self.effects += 1;
            *call = self.effects;
        }
        Some(self.terms.make(head, &operands))
    }

    /// What the body reads is known only once it is built, and its calls must pass that on: so build until it is stable.
    fn define(
        &mut self,
        identity: Identity<'a>,
        arity: u32,
        build: &mut dyn FnMut(&mut Self, &[Term], u32) -> Term,
    ) -> Option<Callable> {
        if self.recursion.open >= DEEPEST_RECURSION {
            return None;
        }
        let first = identity.1.iter().map(|(_, home)| home.depth).max()?;
        let own: Vec<Local> = (first..first + arity).map(Local::Bound).collect();
        let parameters: Operands = own.iter().map(|&local| self.terms.local(local)).collect();
        let (outer, copies) = (self.recursion.callable.len(), std::mem::replace(&mut self.copies, 1));
        let (mut captured, mut pure) = (Vec::new(), true);
        self.recursion.open += 1;
        let callable = loop {
            let recursion = self.terms.recursions.len();
            self.terms.recursions.push(Recursion { parameters: [&captured[..], &own].concat(), body: Term::FAIL });
            let callable = (Head::Recur { recursion: recursion as u32, call: u32::from(!pure) }, captured.clone());
            self.recursion.callable.push((identity.clone(), callable.clone()));
            let body = build(self, &parameters, first + arity);
            let facts = self.terms.facts(body);
            let missing = facts.locals.iter().filter(|local| !own.contains(local) && !callable.1.contains(local));
            captured.extend(missing);
            if captured.len() == callable.1.len() && !(pure && facts.has_effect) {
                self.terms.recursions[recursion].body = body;
                break callable;
            }
            pure &= !facts.has_effect;
            self.recursion.callable.truncate(outer);
        };
        self.recursion.open -= 1;
        self.copies = copies;
        Some(callable)
    }

    /// Whether evaluating `body` can lead to `body` again, through definitions or the names beside it in `home`.
    pub(super) fn recurses(&mut self, body: &'a Expr, home: &Rc<Scope<'a>>) -> bool {
        let model = self.instance.model();
        let is_global = Rc::ptr_eq(home, &self.root);
        if is_global && home.names.is_empty() && !self.leads_to_cycle(body) {
            return false;
        }
        *self.recursion.is_recursive.entry(body.address()).or_insert_with(|| {
            let (mut seen, mut pending) = (HashSet::new(), vec![body]);
            while let Some(expr) = pending.pop() {
                let named = match &expr.kind {
                    Kind::Call(id, _) if is_global => Some(&model[*id].body),
                    Kind::Local(name, _) => home.names.iter().find_map(|(known, meaning)| match meaning {
                        Meaning::Deferred { expr, home: None, .. } if known == name => Some(*expr),
                        _ => None,
                    }),
                    _ => None,
                };
                let named = named.map(|expr| if let Kind::Lambda(_, body) = &expr.kind { body } else { expr });
                if named.is_some_and(|named| named.address() == body.address()) {
                    return true;
                }
                pending.extend(expr.children().into_iter().chain(named.filter(|named| seen.insert(named.address()))));
            }
            false
        })
    }

    /// Settles most definitions in one pass over all, where a search from each would take quadratic time.
    fn leads_to_cycle(&mut self, body: &'a Expr) -> bool {
        if let Some(&known) = self.recursion.leads_to_cycle.get(&body.address()) {
            return known;
        }
        self.recursion.leads_to_cycle.insert(body.address(), true);
        let (model, mut pending) = (self.instance.model(), vec![body]);
        while let Some(expr) = pending.pop() {
            if let Kind::Call(id, _) = expr.kind
                && crate::with_stack(|| self.leads_to_cycle(&model[id].body))
            {
                return true;
            }
            pending.extend(expr.children());
        }
        self.recursion.leads_to_cycle.insert(body.address(), false);
        false
    }

    /// `function[key]`, where the function is a constructor of which only that point is to be evaluated.
    pub(super) fn point(
        &mut self,
        function: &'a Expr,
        key: &'a Expr,
        scope: &Rc<Scope<'a>>,
        mode: Mode,
    ) -> Option<Term> {
        let (constructor, home) = self.constructor(function, scope)?;
        let (name, bounds, body) = match &constructor.kind {
            Kind::RecursiveFunction(name, bounds, body) => (Some(*name), bounds, body),
            Kind::Bind(Binder::Function, bounds, body) => (None, bounds, body),
            _ => return None,
        };
        let domain = self.keys(bounds, &home, mode.value())?;
        let key = self.settled(key, scope, mode);
        let inner = name.map_or_else(|| home.clone(), |name| home.with_function(name, constructor));
        let mut build = |this: &mut Self, key: &[Term], depth| {
            let (checks, scope) = this.bind_key(bounds, key[0], &inner, depth);
            let value = this.settled(body, &scope, mode);
            let value = this.terms.after(&checks, value);
            let parts = [this.terms.op(Op::In, &[key[0], domain]), value, Term::FAIL];
            this.terms.make(Head::If, &parts)
        };
        let names_itself = body.contains(&mut |part| matches!(part.kind, Kind::Local(local, _) if Some(local) == name));
        if names_itself || self.recurses(constructor, &home) {
            return self
                .recur(Identity(mode.side, vec![(constructor, home.clone())]), &[key], &mut build)
                .or(Some(Term::FAIL));
        }
        Some(build(self, &[key], scope.depth))
    }

    /// Looks through names and calls for the expression that gives a function.
    fn constructor(&mut self, mut expr: &'a Expr, scope: &Rc<Scope<'a>>) -> Option<Scoped<'a>> {
        let mut scope = scope.clone();
        for _ in 0..LONGEST_DETOUR {
            (expr, scope) = match &expr.kind {
                Kind::Local(name, arguments) if arguments.is_empty() => scope.deferred(*name)?,
                Kind::Let(values, body) => (body, scope.with_definitions(values)),
                Kind::Call(id, arguments) if self.constant(*id).is_none() => {
                    let operator = self.definition(*id);
                    let inner = if arguments.is_empty() {
                        self.root.clone()
                    } else {
                        Self::entered(&operator, arguments, &scope)
                    };
                    (operator.body, inner)
                }
                _ => return Some((expr, scope)),
            };
        }
        None
    }
}

fn passes_on(parameters: &[LocalId], arguments: &[Expr]) -> bool {
    let is = |(name, argument): (&LocalId, &Expr)| matches!(&argument.kind, Kind::Local(local, none) if local == name && none.is_empty());
    !parameters.is_empty() && parameters.len() == arguments.len() && parameters.iter().zip(arguments).all(is)
}

//! A typed first-order transition system: what every method of proof reads.

use hashbrown::HashMap;
use throng_model::{ActionId, Span};

use crate::logic::{Logic, Node, Role, Symbol, Term, Var};

/// It stands for one system for each choice of its free sorts and rigid symbols.
///
/// ```
/// use throng_prove::{System, Transition, Update, logic::Sort};
/// let mut system = System::default();
/// let logic = &mut system.logic;
/// let count = logic.state_symbol("count", &[], Sort::Int);
/// let (now, one) = (logic.apply(count, &[]), logic.int(1));
/// let value = logic.add([now, one]);
/// let tick = Transition { updates: vec![Update { symbol: count, indices: vec![], value }], ..Transition::new("tick") };
/// assert_eq!(tick.after(logic, now), value);
/// ```
#[derive(Clone, Debug, Default)]
pub struct System {
    pub logic: Logic,
    /// Closed formulas that are assumed of every state. A step to a state that breaks one is no step.
    pub axioms: Vec<Term>,
    /// Closed formulas that together describe the initial states.
    pub init: Vec<Term>,
    pub transitions: Vec<Transition>,
    /// What is to be shown of every reachable state.
    pub goals: Vec<Goal>,
}

#[derive(Clone, Debug)]
pub struct Goal {
    pub name: String,
    pub formula: Term,
}

/// A step picks values for the parameters and the `free` symbols that satisfy the guard. A state symbol that is
/// neither updated nor free keeps its value.
#[derive(Clone, Debug)]
pub struct Transition {
    pub name: String,
    pub span: Span,
    pub action: Option<ActionId>,
    pub parameters: Vec<Var>,
    /// It may read the next state.
    pub guard: Term,
    pub updates: Vec<Update>,
    /// Current-state symbols whose next value only the guard constrains.
    pub free: Vec<Symbol>,
}

/// `symbol'(indices) = value`, for all values of the indices.
#[derive(Clone, Debug)]
pub struct Update {
    /// A current-state symbol.
    pub symbol: Symbol,
    pub indices: Vec<Var>,
    /// It reads the indices, the parameters, the current state, and the next state of `free` symbols only.
    pub value: Term,
}

impl Transition {
    /// A transition that is always enabled and changes nothing.
    pub fn new(name: &str) -> Transition {
        let (parameters, updates, free) = Default::default();
        Transition { name: name.into(), span: Span::NONE, action: None, parameters, guard: Term::TRUE, updates, free }
    }

    pub fn writes(&self, symbol: Symbol) -> bool {
        self.free.contains(&symbol) || self.updates.iter().any(|update| update.symbol == symbol)
    }

    /// What the state term `term` is worth after this step. Only the `free` symbols remain primed in it.
    pub fn after(&self, logic: &mut Logic, term: Term) -> Term {
        let primed = logic.prime(term);
        self.resolve(logic, primed)
    }

    /// Replaces the next-state symbols in `term` by their values, save the `free` ones. `term` must not bind the
    /// parameters.
    pub fn resolve(&self, logic: &mut Logic, term: Term) -> Term {
        logic.rewrite(term, &mut HashMap::new(), &mut |logic, term| {
            let Node::Apply(symbol, arguments) = logic[term].clone() else { return term };
            let Role::Next { current } = logic[symbol].role else { return term };
            match self.updates.iter().find(|update| update.symbol == current) {
                Some(update) => logic.substitute(update.value, &update.indices, &arguments),
                None if self.free.contains(&current) => term,
                None => logic.apply(current, &arguments),
            }
        })
    }

    /// The step as one formula over both states, with the parameters unbound.
    pub fn relation(&self, logic: &mut Logic) -> Term {
        let mut parts = vec![self.guard];
        for symbol in logic.state_symbols().into_iter().filter(|symbol| !self.free.contains(symbol)) {
            let sorts = logic[symbol].arguments.clone();
            let indices: Vec<Var> = sorts.into_iter().map(|sort| logic.fresh_var("i", sort)).collect();
            let arguments = logic.vars(&indices);
            let next = logic.apply(logic.next_symbol(symbol), &arguments);
            let value = self.resolve(logic, next);
            let equation = logic.equal(next, value);
            parts.push(logic.forall(&indices, equation));
        }
        logic.and(parts)
    }

    /// This transition with `values` in place of its parameters.
    pub fn with_arguments(&self, logic: &mut Logic, values: &[Term]) -> Transition {
        let mut fixed = Transition { parameters: Vec::new(), ..self.clone() };
        fixed.guard = logic.substitute(self.guard, &self.parameters, values);
        for update in &mut fixed.updates {
            update.value = logic.substitute(update.value, &self.parameters, values);
        }
        fixed
    }
}

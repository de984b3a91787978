//! A system of identical processes, in the form that this method needs.

use hashbrown::HashMap;
use throng_model::Span;

use crate::logic::{Logic, Node, Role, Sort, Symbol, Term, Var};
use crate::{Stop, System, Transition};

/// Reals are simulated as multiples of one over this, times the denominators in the model.
const GRID: i64 = 720_720;
/// The most transitions that the existentials of one guard may be split into.
const MOST_CASES: usize = 64;

/// Every array is indexed by processes, and every parameter and quantifier ranges over them.
pub struct Protocol {
    /// The sort of the processes, which has other values too.
    pub sort: Sort,
    /// Says which of its values are processes.
    pub member: Symbol,
    /// The most processes that there can be.
    pub cap: usize,
    pub symbols: Vec<Symbol>,
    pub init: Term,
    /// How many processes `init` may call for.
    pub init_witnesses: usize,
    /// No guard has an outermost existential, and no array is indexed by a constant.
    pub transitions: Vec<Transition>,
    /// The constants that name processes.
    pub named: Vec<Term>,
    /// The numerals in the system.
    pub numerals: Vec<Term>,
    /// Whether numbers are added or ordered. If not, they are mere names.
    pub arithmetic: bool,
    /// The free sorts whose order matters to a variable, not only between processes.
    pub ordered_values: Vec<Sort>,
    /// What the real 1 is in a simulation.
    pub unit: i64,
}

impl Protocol {
    pub fn new(system: &mut System, sort: Sort, member: Symbol, claims: &[Term]) -> Result<Protocol, Stop> {
        let logic = &mut system.logic;
        let init = logic.and(system.init.iter().copied());
        let mut roots = [claims, &[init]].concat();
        for transition in &system.transitions {
            let terms = Vec::from_iter(transition.updates.iter().map(|update| update.value).chain([transition.guard]));
            if transition.free.iter().any(|&symbol| !logic[symbol].arguments.is_empty())
                || transition.parameters.iter().any(|&var| logic.var_sort(var) != sort)
                || logic.symbols_in(terms.clone()).iter().any(|&s| matches!(logic[s].role, Role::Next { .. }))
            {
                return Err(Stop::unsupported(transition.span, "this transition in a system of processes"));
            }
            roots.extend(terms);
        }
        let is_membership = |&fact: &Term| matches!(logic[fact], Node::Apply(symbol, _) if symbol == member);
        let mut protocol = Protocol {
            sort,
            member,
            cap: usize::MAX,
            symbols: logic.state_symbols(),
            init,
            init_witnesses: 0,
            transitions: Vec::new(),
            named: logic
                .conjuncts(init)
                .into_iter()
                .filter(is_membership)
                .map(|fact| logic[fact].children()[0])
                .collect(),
            numerals: Vec::new(),
            arithmetic: false,
            ordered_values: Vec::new(),
            unit: GRID,
        };
        for &axiom in &system.axioms {
            match &logic[axiom] {
                Node::Forall(vars, _) if logic.symbols_in([axiom]) == [member] => protocol.cap = vars.len() - 1,
                _ => return Err(Stop::unsupported(Span::NONE, "this assumption about a system of processes")),
            }
        }
        for term in logic.subterms(roots) {
            if !protocol.survey(logic, term) {
                return Err(Stop::unsupported(Span::NONE, "this kind of data in a system of processes"));
            }
        }
        let hidden = logic.subterms([init]).into_iter().filter(|&term| !logic.conjuncts(init).contains(&term));
        let witnesses = hidden.map(|term| if let Node::Forall(vars, _) = &logic[term] { vars.len() } else { 0 });
        protocol.init_witnesses = protocol.named.len() + witnesses.sum::<usize>();
        protocol.transitions = system.transitions.iter().flat_map(|one| protocol.cases(logic, one.clone())).collect();
        Ok(protocol)
    }

    /// Notes what a term tells about the system. Returns whether the method can handle it.
    fn survey(&mut self, logic: &Logic, term: Term) -> bool {
        match &logic[term] {
            Node::Int(_) => self.numerals.push(term),
            Node::Real(value) => {
                self.numerals.push(term);
                let missing = *throng_model::Rational64::new(self.unit / GRID, *value.denom()).denom();
                return self.unit.checked_mul(missing).map(|unit| self.unit = unit).is_some();
            }
            &Node::Less(sides) if let Sort::Free(_) = logic.sort(sides[0]) => {
                let values = sides.into_iter().filter(|&side| !matches!(logic[side], Node::Var(_)));
                self.ordered_values.extend(values.map(|value| logic.sort(value)));
            }
            Node::Less(_) | Node::Add(_) => self.arithmetic = true,
            &Node::Multiply([factor, _]) if logic.as_number(factor).is_some_and(|factor| factor.is_integer()) => {
                self.arithmetic = true;
            }
            Node::Apply(symbol, _) => {
                let info = &logic[*symbol];
                return (info.role != Role::Rigid || *symbol == self.member)
                    && info.arguments.iter().all(|&s| s == self.sort);
            }
            Node::Forall(vars, _) => return vars.iter().all(|&var| logic.var_sort(var) == self.sort),
            Node::Multiply(_) | Node::Divide(_) | Node::Modulo(_) | Node::Count(..) => return false,
            _ => {}
        }
        true
    }

    /// Transitions that change nothing, of which one is enabled exactly where `claim` fails.
    pub fn targets(&self, logic: &mut Logic, claim: Term) -> Vec<Transition> {
        let guard = logic.not(claim);
        self.cases(logic, Transition { guard, ..Transition::new("target") })
    }

    /// Equivalent transitions in which the processes that the guard calls for are parameters.
    fn cases(&self, logic: &mut Logic, transition: Transition) -> Vec<Transition> {
        let (mut pending, mut done) = (vec![transition], Vec::new());
        while let Some(mut transition) = pending.pop() {
            let found = existential(logic, transition.guard, true).filter(|_| done.len() + pending.len() < MOST_CASES);
            let Some((quantifier, vars, body)) = found else {
                done.extend((transition.guard != Term::FALSE).then(|| self.name_by_parameters(logic, transition)));
                continue;
            };
            let fresh: Vec<Var> = vars.iter().map(|_| logic.fresh_var("p", self.sort)).collect();
            let witnesses = logic.vars(&fresh);
            let instance = logic.substitute(body, &vars, &witnesses);
            let without = replace_existential(logic, transition.guard, true, quantifier, Term::TRUE);
            pending.push(Transition { guard: without, ..transition.clone() });
            transition.guard = replace_existential(logic, transition.guard, true, quantifier, instance);
            transition.parameters.extend(fresh);
            pending.push(transition);
        }
        done
    }

    /// Gives each named process that the transition mentions a parameter of its own.
    fn name_by_parameters(&self, logic: &mut Logic, mut transition: Transition) -> Transition {
        let mentioned = logic.subterms(transition.updates.iter().map(|update| update.value).chain([transition.guard]));
        let (mut renaming, mut facts) = (HashMap::new(), Vec::new());
        for &name in self.named.iter().filter(|name| mentioned.contains(name)) {
            let var = logic.fresh_var("named", self.sort);
            let parameter = logic.var(var);
            transition.parameters.push(var);
            renaming.insert(name, parameter);
            facts.push(logic.equal(name, parameter));
        }
        if !renaming.is_empty() {
            transition.updates.iter_mut().for_each(|update| update.value = logic.evaluate(update.value, &renaming));
            facts.push(logic.evaluate(transition.guard, &renaming));
            transition.guard = logic.and(facts);
        }
        transition
    }

    /// The invariants that the search takes for granted: a named process is a process.
    pub fn given(&self, logic: &mut Logic) -> Vec<Term> {
        self.named.iter().map(|&name| logic.apply(self.member, &[name])).collect()
    }
}

/// A negated `Forall` under connectives alone, with its variables and body.
fn existential(logic: &Logic, formula: Term, positive: bool) -> Option<(Term, Vec<Var>, Term)> {
    match &logic[formula] {
        _ if !logic.has_quantifier(formula) => None,
        Node::Forall(vars, body) if !positive => Some((formula, vars.to_vec(), *body)),
        &Node::Not(inner) => existential(logic, inner, !positive),
        Node::And(parts) | Node::Or(parts) => parts.iter().find_map(|&part| existential(logic, part, positive)),
        _ => None,
    }
}

fn replace_existential(logic: &mut Logic, formula: Term, positive: bool, quantifier: Term, by: Term) -> Term {
    let positive_inside = match logic[formula] {
        _ if formula == quantifier && !positive => return by,
        Node::Not(_) if logic.has_quantifier(formula) => !positive,
        Node::And(_) | Node::Or(_) if logic.has_quantifier(formula) => positive,
        _ => return formula,
    };
    let mut parts = logic[formula].children().to_vec();
    parts.iter_mut().for_each(|part| *part = replace_existential(logic, *part, positive_inside, quantifier, by));
    logic.rebuild(formula, &parts)
}

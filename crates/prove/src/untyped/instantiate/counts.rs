//! Counts as uninterpreted functions, of which a solver knows only the facts that it is given.

use hashbrown::HashMap;

use crate::logic::{Logic, Node, Sort, Symbol, Term, Var};
use crate::untyped::finite::{Evaluator, Structure};
use crate::untyped::terms::Names;

/// The function counts the values of `var` that satisfy `body`.
#[derive(Clone)]
pub struct Counted {
    pub parameters: Vec<Var>,
    pub var: Var,
    pub body: Term,
}

#[derive(Default)]
pub struct Counts {
    names: Names,
    by_body: HashMap<Term, Symbol>,
    counted: HashMap<Symbol, Counted>,
}

impl Counts {
    /// The term with a function in place of each count. Counts that differ only in names share theirs.
    pub fn eliminate(&mut self, logic: &mut Logic, term: Term) -> Term {
        logic.rewrite(term, &mut HashMap::new(), &mut |logic, term| {
            let Node::Count(vars, body) = logic[term].clone() else { return term };
            if let Node::Not(inside) = logic[body] {
                let counts = [Term::TRUE, inside].map(|body| logic.count(&vars, body));
                let [all, inside] = counts.map(|count| self.eliminate(logic, count));
                return logic.subtract(all, inside);
            }
            let unbound = logic.free_vars(term).to_vec();
            let (arguments, (parameters, standard)) = (logic.vars(&unbound), self.names.standardise(logic, term));
            let Node::Count(vars, body) = logic[standard].clone() else { return standard };
            let symbol = *self.by_body.entry(standard).or_insert_with(|| {
                let sorts = Vec::from_iter(parameters.iter().map(|&var| logic.var_sort(var)));
                logic.rigid_symbol(if body == Term::TRUE { "size" } else { "count" }, &sorts, Sort::Int)
            });
            self.counted.insert(symbol, Counted { parameters, var: vars[0], body });
            logic.apply(symbol, &arguments)
        })
    }

    pub fn get(&self, function: Symbol) -> Option<&Counted> {
        self.counted.get(&function)
    }

    /// What a term counts, if it applies a count function.
    pub fn of(&self, logic: &Logic, term: Term) -> Option<&Counted> {
        if let Node::Apply(function, _) = logic[term] { self.get(function) } else { None }
    }

    /// The number of all the members of a sort.
    pub fn size(&mut self, logic: &mut Logic, sort: Sort) -> Term {
        let var = logic.fresh_var("x", sort);
        let count = logic.count(&[var], Term::TRUE);
        self.eliminate(logic, count)
    }

    /// Whether, in a structure, the term `count` counts this member.
    pub fn has(&self, logic: &Logic, structure: &impl Structure, count: Term, member: i64) -> bool {
        let Some(counted) = self.of(logic, count) else { return false };
        let mut evaluator = Evaluator::new(logic, structure);
        let arguments = Vec::from_iter(logic[count].children().iter().map(|&argument| evaluator.value(argument)));
        let point = counted.parameters.iter().copied().zip(arguments).chain([(counted.var, member)]);
        evaluator.value_at(counted.body, &Vec::from_iter(point)) == 1
    }

    /// That `member` is among those that the term `count` counts.
    pub fn includes(&self, logic: &mut Logic, count: Term, member: Term) -> Term {
        let Some(Counted { parameters, var, body }) = self.of(logic, count) else { unreachable!("it is a count") };
        let values = [logic[count].children(), &[member]].concat();
        logic.substitute(*body, &[&parameters[..], &[*var]].concat(), &values)
    }
}

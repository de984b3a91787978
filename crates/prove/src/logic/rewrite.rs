//! Replacing parts of terms.

use hashbrown::HashMap;

use super::{Logic, Node, Sort, Symbol, Term, Terms, Var};

impl Logic {
    /// Rebuilds `term` from the leaves up, passing each rebuilt subterm through `rule`. It does not rename bound
    /// variables. `done` remembers the results, and can serve several calls with one rule.
    pub fn rewrite(
        &mut self,
        term: Term,
        done: &mut HashMap<Term, Term>,
        rule: &mut dyn FnMut(&mut Logic, Term) -> Term,
    ) -> Term {
        if let Some(&result) = done.get(&term) {
            return result;
        }
        let mut children = Terms::from_slice(self[term].children());
        for child in &mut children {
            *child = self.rewrite(*child, done, rule);
        }
        let rebuilt = self.rebuild(term, &children);
        let result = rule(self, rebuilt);
        done.insert(term, result);
        result
    }

    /// Replaces the free occurrences of each variable by its value, all at once and without capture.
    pub fn substitute(&mut self, term: Term, vars: &[Var], values: &[Term]) -> Term {
        assert_eq!(vars.len(), values.len());
        self.substitute_in(term, vars, values, &mut HashMap::new())
    }

    fn substitute_in(&mut self, term: Term, vars: &[Var], values: &[Term], done: &mut HashMap<Term, Term>) -> Term {
        let Some(first) = vars.iter().position(|var| self.free_vars(term).contains(var)) else { return term };
        if let Node::Var(_) = self[term] {
            return values[first];
        }
        if let Some(&result) = done.get(&term) {
            return result;
        }
        let result = if let Node::Forall(bound, body) | Node::Count(bound, body) = self[term].clone() {
            let rebound: Vec<Var> = bound.iter().map(|&var| self.uncaptured(var, values)).collect();
            // The first entry for a variable counts, so the bound ones hide the outer ones.
            let (vars, values) = ([&bound, vars].concat(), [&self.vars(&rebound), values].concat());
            let body = self.substitute(body, &vars, &values);
            if self.sort(term) == Sort::Int { self.count(&rebound, body) } else { self.forall(&rebound, body) }
        } else {
            let mut children = Terms::from_slice(self[term].children());
            for child in &mut children {
                *child = self.substitute_in(*child, vars, values, done);
            }
            self.rebuild(term, &children)
        };
        done.insert(term, result);
        result
    }

    fn uncaptured(&mut self, var: Var, values: &[Term]) -> Var {
        if !values.iter().any(|&value| self.free_vars(value).contains(&var)) {
            return var;
        }
        let (name, sort) = self.variables[var.index()].clone();
        self.fresh_var(&name, sort)
    }

    /// Replaces each symbol by one of the same signature.
    pub fn rename_symbols(&mut self, term: Term, rename: &dyn Fn(&Logic, Symbol) -> Symbol) -> Term {
        self.rewrite(term, &mut HashMap::new(), &mut |logic, term| match logic[term].clone() {
            Node::Apply(symbol, arguments) => logic.apply(rename(logic, symbol), &arguments),
            _ => term,
        })
    }

    /// Folds a quantifier-free term to a value, given the values of its variables and of applications to values. What
    /// `values` lacks stays symbolic.
    pub fn evaluate(&mut self, term: Term, values: &HashMap<Term, Term>) -> Term {
        self.rewrite(term, &mut HashMap::new(), &mut |_, term| values.get(&term).copied().unwrap_or(term))
    }

    /// The symbols that occur in the terms, once each.
    pub fn symbols_in(&self, terms: impl IntoIterator<Item = Term>) -> Vec<Symbol> {
        let applied = |term| if let Node::Apply(symbol, _) = self[term] { Some(symbol) } else { None };
        let mut symbols: Vec<Symbol> = self.subterms(terms).into_iter().filter_map(applied).collect();
        symbols.sort_unstable();
        symbols.dedup();
        symbols
    }

    /// `term`, read in the next state.
    pub fn prime(&mut self, term: Term) -> Term {
        self.rename_symbols(term, &Logic::next_symbol)
    }

    /// Writes out each quantifier over the values that `values` gives for its variables' sorts, if it gives them all.
    pub fn expand_quantifiers(
        &mut self,
        term: Term,
        values: &mut dyn FnMut(&mut Logic, Var) -> Option<Vec<Term>>,
    ) -> Term {
        if !self.has_quantifier(term) {
            return term;
        }
        self.rewrite(term, &mut HashMap::new(), &mut |logic, term| {
            let Node::Forall(vars, body) = logic[term].clone() else { return term };
            let Some(ranges) = vars.iter().map(|&var| values(logic, var)).collect::<Option<Vec<_>>>() else {
                return term;
            };
            let instances: Terms = tuples(&ranges).iter().map(|tuple| logic.substitute(body, &vars, tuple)).collect();
            logic.and(instances)
        })
    }
}

/// Every way to pick one item from each range; the last one varies fastest.
pub fn tuples<T: Clone>(ranges: &[Vec<T>]) -> Vec<Vec<T>> {
    ranges.iter().fold(vec![Vec::new()], |prefixes, range| {
        let extend = |prefix: &[T], item: &T| [prefix, std::slice::from_ref(item)].concat();
        prefixes.iter().flat_map(|prefix| range.iter().map(move |item| extend(prefix, item))).collect()
    })
}

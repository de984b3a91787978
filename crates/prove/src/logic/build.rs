//! The constructors of terms. Each checks its sorts and folds what is constant.

use num_traits::{CheckedAdd, CheckedMul};
use throng_model::Rational64;

use super::{Logic, Node, Sort, Symbol, Term, Terms, Var};

impl Logic {
    pub fn int(&mut self, value: i64) -> Term {
        self.intern(Node::Int(value), Sort::Int)
    }

    pub fn real(&mut self, value: Rational64) -> Term {
        self.intern(Node::Real(value), Sort::Real)
    }

    /// A numeral of the sort `Int`, where it must be whole, or `Real`.
    pub fn number(&mut self, sort: Sort, value: Rational64) -> Term {
        if sort == Sort::Real { self.real(value) } else { self.int(value.to_integer()) }
    }

    pub fn as_number(&self, term: Term) -> Option<Rational64> {
        match self[term] {
            Node::Int(value) => Some(value.into()),
            Node::Real(value) => Some(value),
            _ => None,
        }
    }

    pub fn element(&mut self, sort: Sort, number: u32) -> Term {
        self.intern(Node::Element(sort, number), sort)
    }

    /// All the values of `Bool` or an enumeration.
    pub fn finite_values(&mut self, sort: Sort) -> Option<Vec<Term>> {
        match sort {
            Sort::Bool => Some(vec![Term::FALSE, Term::TRUE]),
            Sort::Enum(id) => Some((0..self[id].members.len() as u32).map(|at| self.element(sort, at)).collect()),
            _ => None,
        }
    }

    pub fn var(&mut self, var: Var) -> Term {
        self.intern(Node::Var(var), self.var_sort(var))
    }

    pub fn vars(&mut self, vars: &[Var]) -> Vec<Term> {
        vars.iter().map(|&var| self.var(var)).collect()
    }

    pub fn apply(&mut self, symbol: Symbol, arguments: &[Term]) -> Term {
        let sorts = arguments.iter().map(|&argument| self.sort(argument));
        assert!(sorts.eq(self[symbol].arguments.iter().copied()), "ill-sorted use of {}", self[symbol].name);
        self.intern(Node::Apply(symbol, arguments.into()), self[symbol].result)
    }

    pub fn not(&mut self, formula: Term) -> Term {
        assert_eq!(self.sort(formula), Sort::Bool);
        match self[formula] {
            Node::Bool(value) => Term::bool(!value),
            Node::Not(inner) => inner,
            _ => self.intern(Node::Not(formula), Sort::Bool),
        }
    }

    pub fn and(&mut self, formulas: impl IntoIterator<Item = Term>) -> Term {
        self.junction(true, formulas)
    }

    pub fn or(&mut self, formulas: impl IntoIterator<Item = Term>) -> Term {
        self.junction(false, formulas)
    }

    fn junction(&mut self, conjunction: bool, formulas: impl IntoIterator<Item = Term>) -> Term {
        let mut all = Terms::new();
        for formula in formulas {
            assert_eq!(self.sort(formula), Sort::Bool);
            match (&self[formula], conjunction) {
                (Node::Bool(value), _) if *value == conjunction => {}
                (Node::Bool(_), _) => return formula,
                (Node::And(inner), true) | (Node::Or(inner), false) => all.extend_from_slice(inner),
                _ => all.push(formula),
            }
        }
        all.sort_unstable();
        all.dedup();
        if all.iter().any(|&one| matches!(self[one], Node::Not(inner) if all.binary_search(&inner).is_ok())) {
            return Term::bool(!conjunction);
        }
        match all[..] {
            [] => Term::bool(conjunction),
            [only] => only,
            _ => self.intern(if conjunction { Node::And(all) } else { Node::Or(all) }, Sort::Bool),
        }
    }

    pub fn implies(&mut self, premise: Term, conclusion: Term) -> Term {
        let unmet = self.not(premise);
        self.or([unmet, conclusion])
    }

    pub fn ite(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        assert_eq!((self.sort(condition), self.sort(then)), (Sort::Bool, self.sort(otherwise)));
        match (&self[condition], then, otherwise) {
            (Node::Bool(true), ..) => then,
            (Node::Bool(false), ..) => otherwise,
            _ if then == otherwise => then,
            (&Node::Not(inner), ..) => self.ite(inner, otherwise, then),
            (_, Term::TRUE, _) => self.or([condition, otherwise]),
            (_, _, Term::FALSE) => self.and([condition, then]),
            (_, _, Term::TRUE) => self.implies(condition, then),
            (_, Term::FALSE, _) => {
                let unmet = self.not(condition);
                self.and([unmet, otherwise])
            }
            _ => self.intern(Node::Ite([condition, then, otherwise]), self.sort(then)),
        }
    }

    pub fn equal(&mut self, a: Term, b: Term) -> Term {
        assert_eq!(self.sort(a), self.sort(b));
        match (a.min(b), a.max(b)) {
            _ if a == b => Term::TRUE,
            _ if self[a].is_value() && self[b].is_value() => Term::FALSE,
            (Term::TRUE, other) => other,
            (Term::FALSE, other) => self.not(other),
            (first, second) => self.intern(Node::Equal([first, second]), Sort::Bool),
        }
    }

    pub fn differ(&mut self, a: Term, b: Term) -> Term {
        let equal = self.equal(a, b);
        self.not(equal)
    }

    /// No two of the terms are equal.
    pub fn distinct(&mut self, terms: &[Term]) -> Term {
        let pairs = terms.iter().enumerate().flat_map(|(at, &b)| terms[..at].iter().map(move |&a| (a, b)));
        let differences: Terms = pairs.map(|(a, b)| self.differ(a, b)).collect();
        self.and(differences)
    }

    pub fn less(&mut self, a: Term, b: Term) -> Term {
        assert_eq!(self.sort(a), self.sort(b));
        match self.sort(a) {
            Sort::Free(id) => self.sorts[id.index()].ordered = true,
            sort => assert!(matches!(sort, Sort::Int | Sort::Real), "{sort:?} has no order"),
        }
        match (self.as_number(a), self.as_number(b)) {
            (Some(a), Some(b)) => Term::bool(a < b),
            _ if a == b => Term::FALSE,
            _ => self.intern(Node::Less([a, b]), Sort::Bool),
        }
    }

    pub fn less_equal(&mut self, a: Term, b: Term) -> Term {
        let greater = self.less(b, a);
        self.not(greater)
    }

    /// The sum of no terms is the integer 0.
    pub fn add(&mut self, terms: impl IntoIterator<Item = Term>) -> Term {
        let terms = Terms::from_iter(terms);
        let sort = terms.first().map_or(Sort::Int, |&first| self.sort(first));
        assert!(matches!(sort, Sort::Int | Sort::Real) && terms.iter().all(|&term| self.sort(term) == sort));
        let (mut constant, mut all) = (Rational64::ZERO, Terms::new());
        for term in &terms {
            let parts = if let Node::Add(inner) = &self[*term] { inner } else { std::slice::from_ref(term) };
            for &part in parts {
                match self.as_number(part).and_then(|number| constant.checked_add(&number)) {
                    Some(sum) => constant = sum,
                    None => all.push(part),
                }
            }
        }
        all.sort_unstable();
        if constant != Rational64::ZERO || all.is_empty() {
            all.push(self.number(sort, constant));
        }
        if let [only] = all[..] { only } else { self.intern(Node::Add(all), sort) }
    }

    pub fn negate(&mut self, term: Term) -> Term {
        let minus_one = self.number(self.sort(term), (-1).into());
        self.multiply(minus_one, term)
    }

    pub fn subtract(&mut self, a: Term, b: Term) -> Term {
        let negated = self.negate(b);
        self.add([a, negated])
    }

    /// A constant factor comes first in the result.
    pub fn multiply(&mut self, a: Term, b: Term) -> Term {
        let sort = self.sort(a);
        assert!(matches!(sort, Sort::Int | Sort::Real) && self.sort(b) == sort);
        match (self.as_number(a), self.as_number(b)) {
            (Some(x), Some(y)) if let Some(product) = x.checked_mul(&y) => self.number(sort, product),
            (None, Some(_)) => self.multiply(b, a),
            (Some(x), _) if x == Rational64::ZERO => a,
            (Some(x), _) if x == Rational64::ONE => b,
            _ => self.intern(Node::Multiply([a, b]), sort),
        }
    }

    pub fn divide(&mut self, a: Term, b: Term) -> Term {
        self.division(a, b, i64::checked_div_euclid, Node::Divide)
    }

    pub fn modulo(&mut self, a: Term, b: Term) -> Term {
        self.division(a, b, i64::checked_rem_euclid, Node::Modulo)
    }

    fn division(&mut self, a: Term, b: Term, fold: fn(i64, i64) -> Option<i64>, node: fn([Term; 2]) -> Node) -> Term {
        assert_eq!((self.sort(a), self.sort(b)), (Sort::Int, Sort::Int));
        match (&self[a], &self[b]) {
            (&Node::Int(x), &Node::Int(y)) if let Some(result) = fold(x, y) => self.int(result),
            _ => self.intern(node([a, b]), Sort::Int),
        }
    }

    /// Variables that the body does not use are left out, and directly nested quantifiers are merged.
    pub fn forall(&mut self, vars: &[Var], body: Term) -> Term {
        assert_eq!(self.sort(body), Sort::Bool);
        let mut used: Vec<Var> = vars.iter().copied().filter(|var| self.free_vars(body).contains(var)).collect();
        match &self[body] {
            _ if used.is_empty() => body,
            Node::Forall(more, inner) => {
                used.extend(more.iter());
                self.intern(Node::Forall(used.into(), *inner), Sort::Bool)
            }
            _ => self.intern(Node::Forall(used.into(), body), Sort::Bool),
        }
    }

    pub fn exists(&mut self, vars: &[Var], body: Term) -> Term {
        let negated = self.not(body);
        let none = self.forall(vars, negated);
        self.not(none)
    }

    pub fn count(&mut self, vars: &[Var], body: Term) -> Term {
        assert_eq!(self.sort(body), Sort::Bool);
        if body == Term::FALSE { self.int(0) } else { self.intern(Node::Count(vars.into(), body), Sort::Int) }
    }

    /// `term` with other children, in the order of [`Node::children`].
    pub fn rebuild(&mut self, term: Term, children: &[Term]) -> Term {
        let operands = children.iter().copied();
        match &self[term] {
            node if node.children() == children => term,
            Node::Bool(_) | Node::Int(_) | Node::Real(_) | Node::Element(..) | Node::Var(_) => term,
            &Node::Apply(symbol, _) => self.apply(symbol, children),
            Node::Not(_) => self.not(children[0]),
            Node::And(_) => self.and(operands),
            Node::Or(_) => self.or(operands),
            Node::Ite(_) => self.ite(children[0], children[1], children[2]),
            Node::Equal(_) => self.equal(children[0], children[1]),
            Node::Less(_) => self.less(children[0], children[1]),
            Node::Add(_) => self.add(operands),
            Node::Multiply(_) => self.multiply(children[0], children[1]),
            Node::Divide(_) => self.divide(children[0], children[1]),
            Node::Modulo(_) => self.modulo(children[0], children[1]),
            Node::Forall(vars, _) => self.forall(&vars.clone(), children[0]),
            Node::Count(vars, _) => self.count(&vars.clone(), children[0]),
        }
    }
}

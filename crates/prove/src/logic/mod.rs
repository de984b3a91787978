//! Many-sorted first-order terms, stored once each.

mod build;
mod rewrite;

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;
use throng_model::Rational64;

pub use rewrite::tuples;

macro_rules! ids {
    ($($(#[$doc:meta])* $id:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $id(u32);

        impl $id {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

ids! {
    /// A term of one [`Logic`], or of a later clone of it. Equal terms have equal ids.
    Term;
    /// A function, predicate or constant without a fixed meaning.
    Symbol;
    /// A variable. Where nothing binds it, it stands for an arbitrary value, like a constant.
    Var;
    /// A sort that has a name.
    SortId;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Sort {
    Bool,
    Int,
    Real,
    /// Exactly the listed members.
    Enum(SortId),
    /// Any non-empty set. `Less` on it is an arbitrary strict total order.
    Free(SortId),
}

#[derive(Clone, Debug)]
pub struct SortInfo {
    pub name: String,
    /// Empty for a free sort.
    pub members: Vec<String>,
    /// Whether any term compares its values with `Less`.
    pub ordered: bool,
}

#[derive(Clone, Debug)]
pub struct SymbolInfo {
    pub name: String,
    pub arguments: Vec<Sort>,
    pub result: Sort,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The same in every state.
    Rigid,
    Current {
        next: Symbol,
    },
    Next {
        current: Symbol,
    },
}

pub type Terms = SmallVec<[Term; 4]>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Bool(bool),
    Int(i64),
    Real(Rational64),
    /// A member of an enumeration, or a named value of a free sort. Different numbers are different values; they say
    /// nothing about the order of a free sort.
    Element(Sort, u32),
    Var(Var),
    Apply(Symbol, Terms),
    Not(Term),
    And(Terms),
    Or(Terms),
    Ite([Term; 3]),
    /// On `Bool`, equivalence.
    Equal([Term; 2]),
    /// On numbers and free sorts. `a <= b` is `Not(Less(b, a))`.
    Less([Term; 2]),
    Add(Terms),
    Multiply([Term; 2]),
    /// SMT-LIB's `div` and `mod`, which round down if the divisor is positive.
    Divide([Term; 2]),
    Modulo([Term; 2]),
    /// An existential is `Not(Forall(Not(body)))`.
    Forall(Arc<[Var]>, Term),
    /// How many values of the variables satisfy the body. It must be eliminated before a solver sees it.
    Count(Arc<[Var]>, Term),
}

impl Node {
    pub fn children(&self) -> &[Term] {
        match self {
            Node::Bool(_) | Node::Int(_) | Node::Real(_) | Node::Element(..) | Node::Var(_) => &[],
            Node::Apply(_, all) | Node::And(all) | Node::Or(all) | Node::Add(all) => all,
            Node::Not(one) | Node::Forall(_, one) | Node::Count(_, one) => std::slice::from_ref(one),
            Node::Ite(three) => three,
            Node::Equal(two) | Node::Less(two) | Node::Multiply(two) | Node::Divide(two) | Node::Modulo(two) => two,
        }
    }

    /// Whether this is a value, and so differs from every other value.
    pub fn is_value(&self) -> bool {
        matches!(self, Node::Bool(_) | Node::Int(_) | Node::Real(_) | Node::Element(..))
    }
}

#[derive(Clone, Debug)]
struct Entry {
    node: Node,
    sort: Sort,
    free: SmallVec<[Var; 4]>,
    quantified: bool,
}

/// A signature with its terms. Each thread works on its own clone.
///
/// ```
/// use throng_prove::logic::{Logic, Sort, Term};
/// let mut logic = Logic::default();
/// let round = logic.state_symbol("round", &[], Sort::Int);
/// let round = logic.apply(round, &[]);
/// assert_eq!(logic.less(round, round), Term::FALSE);
/// ```
#[derive(Clone, Debug)]
pub struct Logic {
    sorts: Vec<SortInfo>,
    symbols: Vec<SymbolInfo>,
    variables: Vec<(String, Sort)>,
    entries: Vec<Entry>,
    ids: HashMap<Node, Term>,
}

impl Term {
    pub const FALSE: Term = Term(0);
    pub const TRUE: Term = Term(1);

    pub fn bool(value: bool) -> Term {
        Term(value.into())
    }
}

impl Default for Logic {
    fn default() -> Logic {
        let mut logic =
            Logic { sorts: vec![], symbols: vec![], variables: vec![], entries: vec![], ids: HashMap::new() };
        logic.intern(Node::Bool(false), Sort::Bool);
        logic.intern(Node::Bool(true), Sort::Bool);
        logic
    }
}

impl Logic {
    pub fn free_sort(&mut self, name: &str) -> Sort {
        Sort::Free(self.add_sort(name, Vec::new()))
    }

    pub fn enumeration(&mut self, name: &str, members: Vec<String>) -> Sort {
        assert!(!members.is_empty(), "a sort is never empty");
        Sort::Enum(self.add_sort(name, members))
    }

    fn add_sort(&mut self, name: &str, members: Vec<String>) -> SortId {
        self.sorts.push(SortInfo { name: name.into(), members, ordered: false });
        SortId(self.sorts.len() as u32 - 1)
    }

    /// A new symbol that no step changes. Names need not be unique.
    pub fn rigid_symbol(&mut self, name: &str, arguments: &[Sort], result: Sort) -> Symbol {
        self.symbols.push(SymbolInfo { name: name.into(), arguments: arguments.into(), result, role: Role::Rigid });
        Symbol(self.symbols.len() as u32 - 1)
    }

    /// A new part of the state, with a twin for the next state. Returns the current one.
    pub fn state_symbol(&mut self, name: &str, arguments: &[Sort], result: Sort) -> Symbol {
        let current = self.rigid_symbol(name, arguments, result);
        let next = self.rigid_symbol(&format!("{name}_next"), arguments, result);
        self.symbols[current.index()].role = Role::Current { next };
        self.symbols[next.index()].role = Role::Next { current };
        current
    }

    /// A new rigid symbol with the signature of `symbol`, such as its value at one step of an unrolling.
    pub fn copy_symbol(&mut self, symbol: Symbol, suffix: &str) -> Symbol {
        let info = self[symbol].clone();
        self.rigid_symbol(&format!("{}_{suffix}", info.name), &info.arguments, info.result)
    }

    pub fn fresh_var(&mut self, name: &str, sort: Sort) -> Var {
        self.variables.push((name.into(), sort));
        Var(self.variables.len() as u32 - 1)
    }

    pub fn var_name(&self, var: Var) -> &str {
        &self.variables[var.index()].0
    }

    pub fn var_sort(&self, var: Var) -> Sort {
        self.variables[var.index()].1
    }

    pub fn symbols(&self) -> impl Iterator<Item = Symbol> + use<> {
        (0..self.symbols.len() as u32).map(Symbol)
    }

    /// The current-state symbols.
    pub fn state_symbols(&self) -> Vec<Symbol> {
        self.symbols().filter(|&symbol| matches!(self[symbol].role, Role::Current { .. })).collect()
    }

    /// The next-state twin of a current-state symbol; any other symbol is its own.
    pub fn next_symbol(&self, symbol: Symbol) -> Symbol {
        if let Role::Current { next } = self[symbol].role { next } else { symbol }
    }

    pub fn sort(&self, term: Term) -> Sort {
        self.entries[term.index()].sort
    }

    /// The variables that occur unbound, in ascending order.
    pub fn free_vars(&self, term: Term) -> &[Var] {
        &self.entries[term.index()].free
    }

    pub fn has_quantifier(&self, term: Term) -> bool {
        self.entries[term.index()].quantified
    }

    /// One more than the greatest `Term::index`.
    pub fn term_count(&self) -> usize {
        self.entries.len()
    }

    /// Every subterm of the roots once, children before their parents.
    pub fn subterms(&self, roots: impl IntoIterator<Item = Term>) -> Vec<Term> {
        let (mut seen, mut pending) = (HashSet::new(), Vec::from_iter(roots));
        while let Some(term) = pending.pop() {
            if seen.insert(term) {
                pending.extend(self[term].children());
            }
        }
        let mut all = Vec::from_iter(seen);
        all.sort_unstable();
        all
    }

    /// The operands of a conjunction; any other formula is its only conjunct.
    pub fn conjuncts(&self, formula: Term) -> Terms {
        match &self[formula] {
            Node::And(all) => all.clone(),
            Node::Bool(true) => Terms::new(),
            _ => Terms::from_slice(&[formula]),
        }
    }

    fn intern(&mut self, node: Node, sort: Sort) -> Term {
        if let Some(&term) = self.ids.get(&node) {
            return term;
        }
        let mut entry = Entry { node: node.clone(), sort, free: SmallVec::new(), quantified: false };
        for child in node.children().iter().map(|child| &self.entries[child.index()]) {
            entry.quantified |= child.quantified;
            for var in &child.free {
                if let Err(at) = entry.free.binary_search(var) {
                    entry.free.insert(at, *var);
                }
            }
        }
        match &node {
            Node::Var(var) => entry.free.push(*var),
            Node::Forall(bound, _) | Node::Count(bound, _) => {
                entry.free.retain(|var| !bound.contains(var));
                entry.quantified = true;
            }
            _ => {}
        }
        let term = Term(self.entries.len() as u32);
        self.entries.push(entry);
        self.ids.insert(node, term);
        term
    }
}

impl std::ops::Index<Term> for Logic {
    type Output = Node;

    fn index(&self, term: Term) -> &Node {
        &self.entries[term.index()].node
    }
}

impl std::ops::Index<Symbol> for Logic {
    type Output = SymbolInfo;

    fn index(&self, symbol: Symbol) -> &SymbolInfo {
        &self.symbols[symbol.index()]
    }
}

impl std::ops::Index<SortId> for Logic {
    type Output = SortInfo;

    fn index(&self, sort: SortId) -> &SortInfo {
        &self.sorts[sort.index()]
    }
}

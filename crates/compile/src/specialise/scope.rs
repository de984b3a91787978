//! What the bound names stand for while an expression is specialised.

use std::cell::Cell;
use std::rc::Rc;

use throng_model::{Expr, LocalId};

use crate::terms::{Side, Term};

#[derive(Default)]
pub struct Scope<'a> {
    parent: Option<Rc<Scope<'a>>>,
    pub names: Vec<(LocalId, Meaning<'a>)>,
    /// The number of binders that were not unrolled around this place.
    pub depth: u32,
}

pub enum Meaning<'a> {
    /// A value, which a prime does not change.
    Value(Term),
    /// An argument of a recursive operator, evaluated beforehand for one side.
    Evaluated(Term, Side),
    /// An expression passed by name, with its term for each side once that is known.
    Deferred {
        expr: &'a Expr,
        /// Absent if the expression sees the scope that holds it.
        home: Option<Rc<Scope<'a>>>,
        terms: [Cell<Option<Term>>; 2],
    },
}

impl<'a> Meaning<'a> {
    pub fn deferred(expr: &'a Expr, home: Option<Rc<Scope<'a>>>) -> Self {
        Meaning::Deferred { expr, home, terms: Default::default() }
    }
}

impl<'a> Scope<'a> {
    pub fn with(self: &Rc<Self>, depth: u32, names: impl IntoIterator<Item = (LocalId, Meaning<'a>)>) -> Rc<Self> {
        Rc::new(Scope { parent: Some(self.clone()), names: names.into_iter().collect(), depth })
    }

    pub fn with_definitions(self: &Rc<Self>, values: &'a [(LocalId, Expr)]) -> Rc<Self> {
        self.with(self.depth, values.iter().map(|(name, expr)| (*name, Meaning::deferred(expr, None))))
    }

    /// The scope in which a recursive function's body finds the function.
    pub fn with_function(self: &Rc<Self>, name: LocalId, function: &'a Expr) -> Rc<Self> {
        self.with(self.depth, [(name, Meaning::deferred(function, Some(self.clone())))])
    }

    /// The meaning of a name, and the scope that holds it.
    pub fn find<'s>(self: &'s Rc<Self>, name: LocalId) -> Option<(&'s Meaning<'a>, &'s Rc<Self>)> {
        let mut scopes = std::iter::successors(Some(self), |scope| scope.parent.as_ref());
        scopes.find_map(|scope| scope.names.iter().find(|known| known.0 == name).map(|known| (&known.1, scope)))
    }

    /// The expression that a name defers, and the scope to read it in.
    pub fn deferred(self: &Rc<Self>, name: LocalId) -> Option<(&'a Expr, Rc<Self>)> {
        match self.find(name)? {
            (Meaning::Deferred { expr, home, .. }, holder) => Some((expr, home.as_ref().unwrap_or(holder).clone())),
            _ => None,
        }
    }
}

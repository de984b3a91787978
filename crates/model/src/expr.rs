//! Expressions, with names resolved and sugar removed.

use std::sync::Arc;

use crate::{ActionId, DefinitionId, LocalId, Native, Op, ParameterId, Span, Value, VariableId};

/// A shared, immutable expression.
///
/// ```
/// use throng_model::{Expr, Op, Span, Value};
/// let one = Expr::literal(Value::Int(1), Span::NONE);
/// assert_eq!(Expr::op(Op::Add, [one.clone(), one], Span::NONE).children().len(), 2);
/// ```
#[derive(Clone, Debug)]
pub struct Expr(Arc<Node>);

#[derive(Debug)]
pub struct Node {
    pub kind: Kind,
    pub span: Span,
}

/// Arguments and `Let` values are passed by name: one that is never used is never evaluated, and a prime reaches
/// into them.
#[derive(Clone, Debug)]
pub enum Kind {
    Literal(Value),
    Parameter(ParameterId),
    Variable(VariableId),
    /// A bound name, with arguments if it stands for a `Lambda`.
    Local(LocalId, Vec<Expr>),
    Call(DefinitionId, Vec<Expr>),
    /// An operator, as an argument or as a `Let` value.
    Lambda(Vec<LocalId>, Expr),
    /// Each value sees all the names, so operators can recurse.
    Let(Vec<(LocalId, Expr)>, Expr),

    Op(Op, Vec<Expr>),
    Native(Native, Vec<Expr>),
    And(Vec<Expr>),
    Or(Vec<Expr>),
    Implies(Expr, Expr),
    If(Expr, Expr, Expr),
    /// The first arm whose condition holds, else the default, else an error.
    Case(Vec<(Expr, Expr)>, Option<Expr>),
    /// The domains are outside the scope of all the bound names.
    Bind(Binder, Vec<Bound>, Expr),
    /// `f[x \in S] == body`, where the local names the function in its body. Applying it evaluates that point alone.
    RecursiveFunction(LocalId, Vec<Bound>, Expr),
    Except(Expr, Vec<Update>),

    Prime(Expr),
    Unchanged(Expr),
    Enabled(Expr),
    /// `first \cdot second`.
    Compose(Expr, Expr),
    /// `[action]_subscript`.
    StepOrStutter(Expr, Expr),
    /// `<<action>>_subscript`.
    ChangingStep(Expr, Expr),
    /// Means its body. A step is named after the last such mark on its way, with these arguments.
    Action(ActionId, Vec<Expr>, Expr),
    /// Means its body. The listed variables (primed, in an action) range over their declared types, so the body need
    /// not assign them. An instance rewrites this into assignments before anything evaluates it.
    Relation(Vec<VariableId>, Expr),

    Temporal(Temporal, Vec<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binder {
    Forall,
    Exists,
    Choose,
    /// `{x \in S : body}`.
    Filter,
    /// `{body : x \in S}`.
    Map,
    /// `[x \in S |-> body]`; with several bounds, the keys are tuples.
    Function,
}

#[derive(Clone, Debug)]
pub struct Bound {
    pub pattern: Pattern,
    /// Absent in an unbounded quantifier, which cannot be evaluated.
    pub domain: Option<Expr>,
}

#[derive(Clone, Debug)]
pub enum Pattern {
    Name(LocalId),
    Tuple(Vec<LocalId>),
}

/// `![a][b] = value`, where `old` is the `@` of `value`. A path that leaves the domain changes nothing.
#[derive(Clone, Debug)]
pub struct Update {
    pub path: Vec<Expr>,
    pub old: LocalId,
    pub value: Expr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Temporal {
    Always,
    Eventually,
    LeadsTo,
    /// Operands: the action, then the subscript.
    WeakFairness,
    StrongFairness,
    Next,
    Until,
    WeakUntil,
    Previously,
    Historically,
    Once,
    Since,
    WeakSince,
    /// A construct that may be written but not checked, by its spelling. It has no operands.
    Unsupported(&'static str),
}

impl Pattern {
    pub fn locals(&self) -> &[LocalId] {
        match self {
            Pattern::Name(local) => std::slice::from_ref(local),
            Pattern::Tuple(locals) => locals,
        }
    }
}

impl Expr {
    pub fn new(kind: Kind, span: Span) -> Expr {
        Expr(Arc::new(Node { kind, span }))
    }

    pub fn literal(value: Value, span: Span) -> Expr {
        Expr::new(Kind::Literal(value), span)
    }

    pub fn op(op: Op, operands: impl IntoIterator<Item = Expr>, span: Span) -> Expr {
        Expr::new(Kind::Op(op, operands.into_iter().collect()), span)
    }

    /// Identifies this node for as long as it lives; a key for caches.
    pub fn address(&self) -> usize {
        Arc::as_ptr(&self.0) as usize
    }

    /// The direct subexpressions, in source order. It does not enter called definitions.
    pub fn children(&self) -> Vec<&Expr> {
        match &self.kind {
            Kind::Literal(_) | Kind::Parameter(_) | Kind::Variable(_) => Vec::new(),
            Kind::Local(_, all)
            | Kind::Call(_, all)
            | Kind::Op(_, all)
            | Kind::Native(_, all)
            | Kind::And(all)
            | Kind::Or(all)
            | Kind::Temporal(_, all) => all.iter().collect(),
            Kind::Lambda(_, a) | Kind::Prime(a) | Kind::Unchanged(a) | Kind::Enabled(a) | Kind::Relation(_, a) => {
                vec![a]
            }
            Kind::Implies(a, b) | Kind::Compose(a, b) | Kind::StepOrStutter(a, b) | Kind::ChangingStep(a, b) => {
                vec![a, b]
            }
            Kind::If(a, b, c) => vec![a, b, c],
            Kind::Let(values, body) => values.iter().map(|(_, value)| value).chain([body]).collect(),
            Kind::Case(arms, default) => arms.iter().flat_map(|(a, b)| [a, b]).chain(default).collect(),
            Kind::Bind(_, bounds, body) | Kind::RecursiveFunction(_, bounds, body) => {
                bounds.iter().flat_map(|bound| &bound.domain).chain([body]).collect()
            }
            Kind::Except(function, updates) => {
                let parts = updates.iter().flat_map(|update| update.path.iter().chain([&update.value]));
                [function].into_iter().chain(parts).collect()
            }
            Kind::Action(_, arguments, body) => arguments.iter().chain([body]).collect(),
        }
    }
}

impl std::ops::Deref for Expr {
    type Target = Node;

    fn deref(&self) -> &Node {
        &self.0
    }
}

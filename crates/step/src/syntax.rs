//! The syntax tree.

use throng_model::{Binder, Name, Op, Span, Temporal};

pub struct System {
    /// What comes before the modules; all of a `Transition System`.
    pub shared: Vec<Item>,
    pub modules: Vec<Module>,
}

pub struct Module {
    pub name: Name,
    pub items: Vec<Item>,
}

pub enum Item {
    Type(Name, Type),
    Macro(Name, Term),
    Initially(Term),
    Variables(Mode, Vec<Name>, Type),
    Transition(Transition),
    Instance(Instance),
    Property(Name, Term),
    Axiom(Term),
}

#[derive(Clone, Copy, PartialEq)]
pub struct Mode {
    /// Whether other modules reach it by its name.
    pub shared: bool,
    pub read_only: bool,
}

pub enum Type {
    Int,
    Bool,
    Named(Name),
    Enumeration(Vec<Name>),
    Range(Term, Term, Span),
    Array(Box<Type>, Box<Type>, Span),
    /// After a syntax error.
    Missing,
}

pub struct Instance {
    pub label: Name,
    pub module: Name,
    pub bindings: Vec<(Name, Term)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Fairness {
    None,
    Just,
    Compassionate,
}

pub struct Transition {
    pub name: Name,
    pub exported: bool,
    pub fairness: Fairness,
    pub groups: Vec<Group>,
}

#[derive(Default)]
pub struct Group {
    pub enable: Option<Term>,
    pub assignments: Vec<(Term, Term)>,
    pub relations: Vec<Term>,
    pub may_change: Vec<Term>,
}

pub struct Term {
    pub kind: Box<TermKind>,
    pub span: Span,
    pub depth: usize,
}

pub enum TermKind {
    Int(i64),
    Bool(bool),
    /// A name after the labels of its instances.
    Path(Vec<Name>),
    Index(Term, Term),
    Prime(Term),
    Apply(Operator, Vec<Term>),
    Quantified(Binder, Name, Type, Term),
    /// After a syntax error.
    Missing,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Operator {
    Plain(Op),
    Temporal(Temporal),
    NotEqual,
    And,
    Or,
    Implies,
    Entails,
}

/// How tightly operators bind, loosest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Level {
    Entailment,
    Implication,
    Until,
    Or,
    And,
    Prefix,
    Comparison,
    Sum,
    Product,
    Minus,
    Atom,
}

impl Level {
    /// The levels of the left and the right operand of an infix operator.
    pub fn operands(self) -> (Level, Level) {
        use Level::*;
        match self {
            Entailment => (Implication, self),
            Implication => (Until, self),
            Until => (Or, self),
            Or => (self, And),
            And => (self, Prefix),
            Prefix | Comparison => (Sum, Sum),
            Sum => (self, Product),
            Product | Minus | Atom => (self, Minus),
        }
    }
}

pub const INFIX: [(&str, Operator, Level); 20] = [
    ("==>", Operator::Entails, Level::Entailment),
    ("-->", Operator::Implies, Level::Implication),
    ("<-->", Operator::Plain(Op::Equivalent), Level::Implication),
    ("Until", Operator::Temporal(Temporal::Until), Level::Until),
    ("Awaits", Operator::Temporal(Temporal::WeakUntil), Level::Until),
    ("Since", Operator::Temporal(Temporal::Since), Level::Until),
    ("Backto", Operator::Temporal(Temporal::WeakSince), Level::Until),
    ("\\/", Operator::Or, Level::Or),
    ("/\\", Operator::And, Level::And),
    ("=", Operator::Plain(Op::Equal), Level::Comparison),
    ("!=", Operator::NotEqual, Level::Comparison),
    ("<", Operator::Plain(Op::Less), Level::Comparison),
    ("<=", Operator::Plain(Op::LessEqual), Level::Comparison),
    (">", Operator::Plain(Op::Greater), Level::Comparison),
    (">=", Operator::Plain(Op::GreaterEqual), Level::Comparison),
    ("+", Operator::Plain(Op::Add), Level::Sum),
    ("-", Operator::Plain(Op::Subtract), Level::Sum),
    ("*", Operator::Plain(Op::Multiply), Level::Product),
    ("div", Operator::Plain(Op::Divide), Level::Product),
    ("mod", Operator::Plain(Op::Modulo), Level::Product),
];

pub const PREFIX: [(&str, Operator, Level); 8] = [
    ("!", Operator::Plain(Op::Not), Level::Prefix),
    ("[]", Operator::Temporal(Temporal::Always), Level::Prefix),
    ("<>", Operator::Temporal(Temporal::Eventually), Level::Prefix),
    ("()", Operator::Temporal(Temporal::Next), Level::Prefix),
    ("[-]", Operator::Temporal(Temporal::Historically), Level::Prefix),
    ("<->", Operator::Temporal(Temporal::Once), Level::Prefix),
    ("(-)", Operator::Temporal(Temporal::Previously), Level::Prefix),
    ("-", Operator::Plain(Op::Negate), Level::Minus),
];

//! The syntax tree. Names are still tokens.

use throng_model::Span;

use crate::lexer::Token;

#[derive(Default)]
pub struct File<'a> {
    pub number_procs: Option<Token<'a>>,
    /// Each with its constructors; an abstract type has none.
    pub types: Vec<(Token<'a>, Vec<Token<'a>>)>,
    pub variables: Vec<Variable<'a>>,
    pub items: Vec<Item<'a>>,
    pub end: Option<Span>,
}

pub struct Variable<'a> {
    pub name: Token<'a>,
    pub constant: bool,
    pub indices: Vec<Token<'a>>,
    pub declared: Token<'a>,
}

pub enum Item<'a> {
    Init(Condition<'a>),
    Unsafe(Condition<'a>),
    Invariant(Condition<'a>),
    Predicate(Condition<'a>),
    Transition(Transition<'a>),
}

/// `head (parameters) { body }`, where the head is the keyword or the predicate's name.
pub struct Condition<'a> {
    pub head: Token<'a>,
    pub parameters: Vec<Token<'a>>,
    pub body: Formula<'a>,
}

pub struct Transition<'a> {
    pub name: Token<'a>,
    pub parameters: Vec<Token<'a>>,
    pub guard: Option<Formula<'a>>,
    pub lets: Vec<(Token<'a>, Term<'a>)>,
    pub updates: Vec<Update<'a>>,
}

pub struct Update<'a> {
    pub target: Base<'a>,
    pub value: Assigned<'a>,
}

pub enum Assigned<'a> {
    Term(Term<'a>),
    Any,
    Case(Vec<(Formula<'a>, Term<'a>)>, Option<Term<'a>>),
}

/// A number, a name or a cell.
pub struct Base<'a> {
    pub head: Token<'a>,
    pub indices: Vec<Token<'a>>,
    pub span: Span,
}

/// A sum. Most terms are a single base.
pub struct Term<'a> {
    pub summands: Vec<Summand<'a>>,
    pub span: Span,
}

pub struct Summand<'a> {
    pub negative: bool,
    pub factor: Option<Token<'a>>,
    pub base: Base<'a>,
}

pub struct Formula<'a> {
    pub shape: Shape<'a>,
    pub span: Span,
}

pub enum Shape<'a> {
    Truth(bool),
    Comparison(Box<[Term<'a>; 2]>, Token<'a>),
    Call(Token<'a>, Vec<Term<'a>>),
    Connective(Connective, Vec<Formula<'a>>),
    /// The variables are pairwise distinct, and with `others` differ from the parameters too.
    Quantifier {
        universal: bool,
        others: bool,
        variables: Vec<Token<'a>>,
        body: Box<Formula<'a>>,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Connective {
    Not,
    And,
    Or,
    Implies,
    Equivalent,
    If,
}

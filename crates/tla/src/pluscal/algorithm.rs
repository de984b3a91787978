//! A PlusCal algorithm, with its macros expanded.

use super::tokens::Expression;

/// The translator itself fails on statements that lie this deep.
pub const DEEPEST: usize = 50;

#[derive(Default)]
pub struct Algorithm<'a> {
    pub name: &'a str,
    pub definitions: Expression<'a>,
    /// The global variables, and the body of an algorithm without processes.
    pub main: Routine<'a>,
    pub procedures: Vec<Routine<'a>>,
    pub processes: Vec<Routine<'a>>,
}

#[derive(Default)]
pub struct Routine<'a> {
    /// The name, and for a process its identities.
    pub head: Binding<'a>,
    pub fairness: Option<&'static str>,
    pub parameters: Vec<Binding<'a>>,
    pub variables: Vec<Binding<'a>>,
    pub body: Vec<Statement<'a>>,
    pub notes: Notes<'a>,
}

/// What was met in a routine's own text, in order.
#[derive(Default)]
pub struct Notes<'a> {
    pub minus_labels: Vec<&'a str>,
    pub plus_labels: Vec<&'a str>,
    pub called: Vec<&'a str>,
}

/// `name = value` or `name \in value`.
#[derive(Default)]
pub struct Binding<'a> {
    pub name: &'a str,
    pub is_member: bool,
    pub value: Expression<'a>,
}

pub struct Statement<'a> {
    pub label: Option<String>,
    pub kind: Kind<'a>,
    pub operands: Vec<Expression<'a>>,
    pub blocks: Vec<Vec<Statement<'a>>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind<'a> {
    /// Each assignment has three operands: the variable, its subscripts and the value.
    Assign,
    If,
    Either,
    While,
    With {
        name: &'a str,
        is_member: bool,
    },
    /// `when`, `print` or `assert`.
    Simple(&'a str),
    Skip,
    Goto(&'a str),
    Return,
    Call(&'a str, AfterCall<'a>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum AfterCall<'a> {
    Continue,
    Return,
    Goto(&'a str),
}

/// Every label in `block`, in the order of the text.
pub fn labels<'a>(block: &'a [Statement]) -> Vec<&'a str> {
    let of = |statement: &'a Statement| {
        statement.label.as_deref().into_iter().chain(statement.blocks.iter().flat_map(|block| labels(block)))
    };
    block.iter().flat_map(of).collect()
}

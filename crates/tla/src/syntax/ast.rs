//! The syntax tree. Proofs leave no trace in it.

use std::rc::Rc;

use throng_model::{Binder, Op, Span, Temporal, Value};

#[derive(Clone, Debug)]
pub struct Ident {
    pub name: Rc<str>,
    pub span: Span,
}

#[derive(Debug)]
pub struct Module {
    pub name: Ident,
    pub extends: Vec<Ident>,
    pub units: Vec<Unit>,
}

#[derive(Clone, Debug)]
pub enum Unit {
    Constants(Vec<Declaration>),
    Variables(Vec<Declaration>),
    Recursive(Vec<Declaration>),
    Definition(Rc<Definition>),
    Instance(Instance),
    Assumption(Statement),
    /// A theorem or an axiom: something that is never checked.
    Theorem(Statement),
    Module(Rc<Module>),
}

/// `x`, `F(_, _)` or `_ + _`.
#[derive(Clone, Debug)]
pub struct Declaration {
    pub name: Ident,
    pub arity: usize,
}

#[derive(Debug)]
pub struct Definition {
    pub local: bool,
    pub name: Ident,
    pub parameters: Vec<Declaration>,
    pub body: Expr,
}

#[derive(Clone, Debug)]
pub enum Statement {
    Named(Rc<Definition>),
    Unnamed(Expr),
}

#[derive(Clone, Debug)]
pub struct Instance {
    pub local: bool,
    pub name: Option<Ident>,
    pub parameters: Vec<Declaration>,
    pub module: Ident,
    pub substitutions: Vec<(Ident, Expr)>,
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub form: Rc<Form>,
    pub span: Span,
    /// The length of the longest path to a leaf.
    pub height: usize,
}

#[derive(Debug)]
pub enum Form {
    /// In place of text that had a syntax error.
    Invalid,
    Literal(Value),
    String(Rc<str>),
    /// A name or an operator, with its arguments if it has any.
    Apply(Ident, Vec<Expr>),
    /// `a!b!c`, of at least two steps.
    Path(Vec<Step>),
    Core(Core, Vec<Expr>),
    /// `a /\ b /\ c`, kept flat however long it is.
    Chain(Core, Vec<Expr>),
    Parenthesized(Expr),
    Case(Vec<(Expr, Expr)>, Option<Expr>),
    Let(Vec<Unit>, Expr),
    Bind(Quantifier, Vec<Bound>, Expr),
    Except(Expr, Vec<Update>),
    Label(Ident, Vec<Ident>, Expr),
}

/// The constructs of the language itself that bind no name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Core {
    Op(Op),
    Negated(Op),
    And,
    Or,
    Implies,
    If,
    Prime,
    Unchanged,
    Enabled,
    Compose,
    StepOrStutter,
    ChangingStep,
    Temporal(Temporal),
    Bool(bool),
    Booleans,
}

#[derive(Clone, Debug)]
pub enum Quantifier {
    Binder(Binder),
    /// The body of the definition `f[x \in S] == e`.
    Function(Ident),
    Lambda,
    /// `\EE` or `\AA`.
    Temporal(&'static str),
}

/// `x, y \in S`, or with `tuple` `<<x, y>> \in S`.
#[derive(Clone, Debug)]
pub struct Bound {
    pub names: Vec<Ident>,
    pub tuple: bool,
    pub domain: Option<Expr>,
}

#[derive(Debug)]
pub struct Update {
    pub path: Vec<Expr>,
    pub value: Expr,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub selector: Selector,
    pub arguments: Vec<Expr>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Selector {
    Name(Rc<str>),
    /// `!2`; `!<<` is the first.
    Operand(usize),
    /// `!>>`.
    Last,
    /// `!:`.
    Whole,
    /// `!(a, b)` and `!@`.
    Body,
}

impl Expr {
    pub fn new(form: Form, span: Span) -> Expr {
        let mut height = 0;
        form.for_each_child(&mut |child| height = height.max(child.height));
        Expr { form: Rc::new(form), span, height: height + 1 }
    }

    /// The name, if this is nothing else.
    pub fn as_name(&self) -> Option<&Ident> {
        match &*self.form {
            Form::Apply(name, arguments) if arguments.is_empty() => Some(name),
            _ => None,
        }
    }
}

impl Form {
    pub fn for_each_child<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        match self {
            Form::Invalid | Form::Literal(_) | Form::String(_) => {}
            Form::Apply(_, all) | Form::Core(_, all) | Form::Chain(_, all) => all.iter().for_each(visit),
            Form::Path(steps) => steps.iter().flat_map(|step| &step.arguments).for_each(visit),
            Form::Parenthesized(inner) | Form::Label(_, _, inner) => visit(inner),
            Form::Case(arms, default) => arms.iter().flat_map(|(a, b)| [a, b]).chain(default).for_each(visit),
            Form::Let(units, body) => {
                for unit in units {
                    match unit {
                        Unit::Definition(definition) => visit(&definition.body),
                        Unit::Instance(instance) => instance.substitutions.iter().for_each(|(_, value)| visit(value)),
                        _ => {}
                    }
                }
                visit(body);
            }
            Form::Bind(_, bounds, body) => bounds.iter().flat_map(|bound| &bound.domain).chain([body]).for_each(visit),
            Form::Except(function, updates) => {
                visit(function);
                updates.iter().flat_map(|update| update.path.iter().chain([&update.value])).for_each(visit);
            }
        }
    }
}

//! The operators that the model has a node for.

use std::rc::Rc;

use throng_model::{Expr, Kind, Native, Op, Span, Temporal, Value};

use super::scope::{Entry, Export, Meaning, Scope, Target};
use crate::library;
use crate::load::Origin;
use crate::syntax::ast::Core;

const LANGUAGE: [(&str, usize, Core); 28] = [
    ("TRUE", 0, Core::Bool(true)),
    ("FALSE", 0, Core::Bool(false)),
    ("BOOLEAN", 0, Core::Booleans),
    ("STRING", 0, Core::Op(Op::Strings)),
    ("~", 1, Core::Op(Op::Not)),
    ("/\\", 2, Core::And),
    ("\\/", 2, Core::Or),
    ("=>", 2, Core::Implies),
    ("<=>", 2, Core::Op(Op::Equivalent)),
    ("=", 2, Core::Op(Op::Equal)),
    ("#", 2, Core::Negated(Op::Equal)),
    ("\\in", 2, Core::Op(Op::In)),
    ("\\notin", 2, Core::Negated(Op::In)),
    ("\\subseteq", 2, Core::Op(Op::SubsetEq)),
    ("\\cup", 2, Core::Op(Op::Union)),
    ("\\cap", 2, Core::Op(Op::Intersection)),
    ("\\", 2, Core::Op(Op::Difference)),
    ("SUBSET", 1, Core::Op(Op::Subsets)),
    ("UNION", 1, Core::Op(Op::BigUnion)),
    ("DOMAIN", 1, Core::Op(Op::Domain)),
    ("'", 1, Core::Prime),
    ("UNCHANGED", 1, Core::Unchanged),
    ("ENABLED", 1, Core::Enabled),
    ("\\cdot", 2, Core::Compose),
    ("[]", 1, Core::Temporal(Temporal::Always)),
    ("<>", 1, Core::Temporal(Temporal::Eventually)),
    ("~>", 2, Core::Temporal(Temporal::LeadsTo)),
    ("-+->", 2, Core::Temporal(Temporal::Unsupported("-+->"))),
];

const STANDARD: [(&str, &str, Op); 26] = [
    ("Naturals", "Nat", Op::Naturals),
    ("Naturals", "+", Op::Add),
    ("Naturals", "-", Op::Subtract),
    ("Naturals", "*", Op::Multiply),
    ("Naturals", "\\div", Op::Divide),
    ("Naturals", "%", Op::Modulo),
    ("Naturals", "^", Op::Power),
    ("Naturals", "<", Op::Less),
    ("Naturals", "<=", Op::LessEqual),
    ("Naturals", ">", Op::Greater),
    ("Naturals", ">=", Op::GreaterEqual),
    ("Naturals", "..", Op::Interval),
    ("Integers", "Int", Op::Integers),
    ("Integers", "-.", Op::Negate),
    ("Reals", "Real", Op::Reals),
    ("FiniteSets", "Cardinality", Op::Cardinality),
    ("FiniteSets", "IsFiniteSet", Op::IsFiniteSet),
    ("Sequences", "Seq", Op::Sequences),
    ("Sequences", "Len", Op::Length),
    ("Sequences", "Head", Op::Head),
    ("Sequences", "Tail", Op::Tail),
    ("Sequences", "Append", Op::Append),
    ("Sequences", "\\o", Op::Concatenate),
    ("Sequences", "SubSeq", Op::SubSequence),
    ("TLC", ":>", Op::Maplet),
    ("TLC", "@@", Op::Merge),
];

pub fn language() -> Scope {
    let entry = |&(name, arity, core): &(&str, usize, Core)| {
        let meaning = Rc::new(Meaning::new(Target::Core(core), super::first_order(arity), Span::NONE));
        (Rc::from(name), Entry { meaning, export: Export::Never })
    };
    Scope { names: LANGUAGE.iter().map(entry).collect(), ..Scope::default() }
}

/// The name or symbol of an operator that is not written with brackets.
pub fn spelling(op: Op) -> &'static str {
    let in_language = LANGUAGE.iter().find(|row| row.2 == Core::Op(op)).map(|row| row.0);
    in_language.or_else(|| STANDARD.iter().find(|row| row.2 == op).map(|row| row.1)).unwrap_or("\\X")
}

/// What replaces a module's definition of `name`. A user's own module keeps its definitions, unless they only stand
/// in for something that TLA+ cannot say: then it is a copy of the library's.
pub fn replacing(module: &str, origin: Origin, name: &str, arity: usize) -> Option<Target> {
    if !library::names().any(|known| known == module) && origin == Origin::User {
        return None;
    }
    let op = STANDARD.iter().find(|row| row.0 == module && row.1 == name).map(|row| Target::Core(Core::Op(row.2)));
    let target = op.or_else(|| Native::find(module, name).map(Target::Native))?;
    let stands_in = library::is_opaque(module) || matches!(target, Target::Native(native) if !native.is_pure());
    let replaced = match origin {
        Origin::BuiltIn => true,
        Origin::Library => library::arity(module, name).is_none_or(|known| known == arity),
        Origin::User => stands_in && library::arity(module, name) == Some(arity),
    };
    replaced.then_some(target)
}

/// The node for `core`, given as many operands as it takes.
pub fn build(core: Core, operands: Vec<Expr>, span: Span) -> Expr {
    let operand = |index: usize| operands[index].clone();
    let kind = match core {
        Core::Op(op) => Kind::Op(op, operands),
        Core::Negated(op) => Kind::Op(Op::Not, vec![Expr::op(op, operands, span)]),
        Core::And => Kind::And(operands),
        Core::Or => Kind::Or(operands),
        Core::Implies => Kind::Implies(operand(0), operand(1)),
        Core::If => Kind::If(operand(0), operand(1), operand(2)),
        Core::Prime => Kind::Prime(operand(0)),
        Core::Unchanged => Kind::Unchanged(operand(0)),
        Core::Enabled => Kind::Enabled(operand(0)),
        Core::Compose => Kind::Compose(operand(0), operand(1)),
        Core::StepOrStutter => Kind::StepOrStutter(operand(0), operand(1)),
        Core::ChangingStep => Kind::ChangingStep(operand(0), operand(1)),
        Core::Temporal(unsupported @ Temporal::Unsupported(_)) => Kind::Temporal(unsupported, Vec::new()),
        Core::Temporal(temporal) => Kind::Temporal(temporal, operands),
        Core::Bool(truth) => Kind::Literal(Value::Bool(truth)),
        Core::Booleans => Kind::Literal(Value::set([false, true].map(Value::Bool))),
    };
    Expr::new(kind, span)
}

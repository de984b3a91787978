//! Printing in STeP's syntax.

use throng_model::{Binder, Expr, Kind, Model, Notation, Op, Value};

use crate::syntax::{INFIX, Level, Operator, PREFIX};

/// ```
/// use throng_model::{Expr, Model, Notation, Op, Span};
/// let [one, two] = [1, 2].map(|number| Expr::int(number, Span::NONE));
/// let product = one.clone().binary(Op::Add, two).binary(Op::Multiply, one);
/// assert_eq!(throng_step::Step.formula(&Model::default(), &product), "(1 + 2) * 1");
/// ```
pub struct Step;

impl Notation for Step {
    fn value(&self, value: &Value) -> String {
        let listed = |items: Vec<String>| items.join(", ");
        match value {
            Value::Bool(truth) => truth.to_string(),
            Value::Atom(name) | Value::Str(name) => name.to_string(),
            Value::Set(members) => format!("{{{}}}", listed(members.iter().map(|member| self.value(member)).collect())),
            Value::Function(array) => {
                let cell = |(key, value)| format!("{}: {}", self.value(key), self.value(value));
                format!("[{}]", listed(array.pairs().map(cell).collect()))
            }
            other => other.to_string(),
        }
    }

    fn formula(&self, model: &Model, formula: &Expr) -> String {
        print(model, formula, Level::Entailment)
    }
}

fn print(model: &Model, expr: &Expr, least: Level) -> String {
    let (text, level) = spell(model, expr);
    if level < least { format!("({text})") } else { text }
}

fn spell(model: &Model, expr: &Expr) -> (String, Level) {
    let loose = |expr| print(model, expr, Level::Entailment);
    let atom = match &expr.kind {
        Kind::Literal(Value::Int(number @ ..0)) => return (number.to_string(), Level::Minus),
        Kind::Literal(value) => Step.value(value),
        Kind::Parameter(id) => model[*id].name.clone(),
        Kind::Variable(id) => model[*id].name.clone(),
        Kind::Local(id, _) => model[*id].name.clone(),
        Kind::Call(id, _) => model[*id].name.clone(),
        Kind::Prime(place) => format!("{}'", print(model, place, Level::Atom)),
        Kind::Op(Op::Apply, parts) => format!("{}[{}]", print(model, &parts[0], Level::Atom), loose(&parts[1])),
        Kind::Op(Op::Interval, ends) => format!("[{}..{}]", loose(&ends[0]), loose(&ends[1])),
        Kind::Op(Op::Integers, _) => "int".into(),
        Kind::If(a, b, c) => format!("(if {} then {} else {})", loose(a), loose(b), loose(c)),
        Kind::Bind(binder, bounds, body) => {
            let word = if *binder == Binder::Forall { "Forall" } else { "Exists" };
            let names = bounds.iter().flat_map(|bound| bound.pattern.locals().iter().zip(&bound.domain));
            let heads: String =
                names.map(|(id, domain)| format!("{word} {}:{} . ", model[*id].name, loose(domain))).collect();
            return (format!("{heads}{}", loose(body)), Level::Entailment);
        }
        _ => match operation(model, expr) {
            Some(spelt) => return spelt,
            None => model.sources.text(expr.span).into(),
        },
    };
    (atom, Level::Atom)
}

fn operation(model: &Model, expr: &Expr) -> Option<(String, Level)> {
    let (operator, operands) = match &expr.kind {
        Kind::Op(Op::Not, inner) if matches!(inner[0].kind, Kind::Op(Op::Equal, _)) => {
            (Operator::NotEqual, inner[0].children())
        }
        Kind::Op(op, _) => (Operator::Plain(*op), expr.children()),
        Kind::Temporal(operator, _) => (Operator::Temporal(*operator), expr.children()),
        Kind::And(_) => (Operator::And, expr.children()),
        Kind::Or(_) => (Operator::Or, expr.children()),
        Kind::Implies(..) => (Operator::Implies, expr.children()),
        _ => return None,
    };
    if let Some(&(mark, _, level)) = PREFIX.iter().find(|prefix| prefix.1 == operator) {
        return Some((format!("{mark}{}", print(model, operands.first()?, Level::Atom)), level));
    }
    let &(mark, _, level) = INFIX.iter().find(|infix| infix.1 == operator)?;
    let (left, right) = level.operands();
    let side = |(at, operand): (usize, &&Expr)| print(model, operand, if at == 0 { left } else { right });
    Some((operands.iter().enumerate().map(side).collect::<Vec<_>>().join(&format!(" {mark} ")), level))
}

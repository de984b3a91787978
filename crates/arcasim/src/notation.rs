//! Printing in ArcaSim's prefix syntax.

use throng_model::{Expr, Kind, Model, Notation, Op, Value};

/// A count of processes that no declared counter names is written `#[W=1 DE=0]`.
///
/// ```
/// use throng_model::{Expr, Model, Notation, Op, Span};
/// let sum = Expr::int(1, Span::NONE).binary(Op::Add, Expr::int(2, Span::NONE));
/// assert_eq!(throng_arcasim::ArcaSim.formula(&Model::default(), &sum), "(+ 1 2)");
/// ```
pub struct ArcaSim;

impl Notation for ArcaSim {
    fn value(&self, value: &Value) -> String {
        match value {
            Value::Bool(truth) => truth.to_string(),
            Value::Str(text) => text.to_string(),
            Value::Set(cases) => {
                let numbers: Vec<_> = cases.iter().map(|case| self.value(case)).collect();
                format!("{} {}", if cases.len() == 1 { "case" } else { "cases" }, numbers.join(", "))
            }
            Value::Function(census) => {
                let entry = |(state, count)| format!("{} with {}", self.value(count), self.value(state));
                census.pairs().map(entry).collect::<Vec<_>>().join("; ")
            }
            other => other.to_string(),
        }
    }

    fn formula(&self, model: &Model, formula: &Expr) -> String {
        let operator = match &formula.kind {
            Kind::Literal(value) => return self.value(value),
            Kind::Parameter(id) => return model[*id].name.clone(),
            Kind::Variable(id) => return model[*id].name.clone(),
            Kind::Call(id, _) => return model[*id].name.clone(),
            Kind::Prime(name) => return format!("{}p", self.formula(model, name)),
            Kind::And(_) => "and",
            Kind::Or(_) => "or",
            Kind::Implies(..) => "=>",
            Kind::If(..) => "ite",
            Kind::Op(Op::Not, _) => "not",
            Kind::Op(Op::Equal | Op::Equivalent, _) => "=",
            Kind::Op(Op::Less, _) => "<",
            Kind::Op(Op::LessEqual, _) => "<=",
            Kind::Op(Op::Greater, _) => ">",
            Kind::Op(Op::GreaterEqual, _) => ">=",
            Kind::Op(Op::Add, _) => "+",
            Kind::Op(Op::Subtract | Op::Negate, _) => "-",
            Kind::Op(Op::Multiply, _) => "*",
            Kind::Op(Op::Divide, _) => "div",
            Kind::Op(Op::Modulo, _) => "mod",
            _ => return model.sources.text(formula.span).into(),
        };
        let (mut operands, mut rest) = (Vec::new(), formula.children());
        while let Some(operand) = rest.pop() {
            match &operand.kind {
                Kind::Op(Op::Add, terms) if operator == "+" => rest.extend(terms),
                _ => operands.push(self.formula(model, operand)),
            }
        }
        operands.reverse();
        format!("({operator} {})", operands.join(" "))
    }
}

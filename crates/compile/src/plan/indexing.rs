//! What the text implies about shapes: how deep it takes each variable apart.

use hashbrown::HashMap;
use throng_model::{Op, VariableId};

use crate::terms::{Head, Local, Term, Terms};
use crate::values::Primitive;

/// For each variable, how many levels of it these terms read or write by constant keys.
pub fn indexed_levels(terms: &Terms, roots: &[Term]) -> HashMap<VariableId, u32> {
    let mut levels = HashMap::new();
    terms.visit(roots, false, |term| {
        let found = match (terms.head(term), terms.operands(term)) {
            (Head::Assign, &[target, value]) => {
                path(terms, target).map(|(variable, _)| (variable, table_depth(terms, value)))
            }
            (Head::Update | Head::Primitive(Primitive::Op(Op::Apply)), &[function, key, ..]) => {
                terms.as_constant(key).and(path(terms, function)).map(|(variable, depth)| (variable, depth + 1))
            }
            _ => None,
        };
        if let Some((variable, depth)) = found {
            let deepest = levels.entry(variable).or_insert(0);
            *deepest = depth.max(*deepest);
        }
    });
    levels
}

/// The variable that a term is a part of, and under how many constant keys.
fn path(terms: &Terms, mut term: Term) -> Option<(VariableId, u32)> {
    for depth in 0.. {
        match (terms.head(term), terms.operands(term)) {
            (Head::Local(Local::Variable(variable, _)), _) => return Some((variable, depth)),
            (Head::Primitive(Primitive::Op(Op::Apply)), &[function, key]) => {
                term = terms.as_constant(key).and(Some(function))?
            }
            _ => break,
        }
    }
    None
}

fn table_depth(terms: &Terms, term: Term) -> u32 {
    let is_table = |&term: &Term| matches!(terms.head(term), Head::Primitive(Primitive::Table(_)));
    std::iter::successors(Some(term), |&table| terms.operands(table).first().copied()).take_while(is_table).count()
        as u32
}

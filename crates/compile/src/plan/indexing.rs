//! What the text implies about shapes: how deep it takes each variable apart.

use throng_model::{Op, VariableId};

use crate::layout::Indexing;
use crate::terms::{Head, Local, Term, Terms};
use crate::values::Primitive;

/// For each variable, how these terms take it apart.
pub fn indexing(terms: &Terms, roots: &[Term], variables: usize) -> Vec<Indexing> {
    let mut found = vec![Indexing::default(); variables];
    terms.visit(roots, false, |term| {
        let (head, operands) = (terms.head(term), terms.operands(term));
        let Some((variable, depth)) = operands.first().and_then(|&whole| path(terms, whole)) else { return };
        let indexing = &mut found[variable.index()];
        let has_constant_key = operands.get(1).is_some_and(|&key| terms.as_constant(key).is_some());
        match head {
            Head::Assign => indexing.levels = indexing.levels.max(table_depth(terms, operands[1])),
            Head::Update | Head::Primitive(Primitive::Op(Op::Apply)) if has_constant_key => {
                indexing.levels = indexing.levels.max(depth + 1);
            }
            Head::Update => indexing.computed_updates |= 1u32.checked_shl(depth).unwrap_or(0),
            _ => {}
        }
    });
    found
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

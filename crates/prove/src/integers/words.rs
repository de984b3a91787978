//! Lemmas in the model's own words: a sum that the model names, such as a counter, is shown by that name.

use throng_linear::{Constraint, Sum};
use throng_model::{DefinitionId, Expr, Kind, Op, Proof, Span};

use super::arithmetic::{constraint, sum};
use super::scalars::Scalars;
use crate::logic::{Logic, Node, Sort, Term};

/// The model's definitions that are sums of cells.
pub fn named_sums(scalars: &Scalars, logic: &mut Logic) -> Vec<(DefinitionId, Term)> {
    let definitions = (0..).map(DefinitionId).zip(&scalars.lowering.model.definitions);
    let mut is_no_sum = |expr: &Expr| !matches!(expr.kind, Kind::Variable(_) | Kind::Op(Op::Add, _));
    let sums = definitions.filter(|(_, definition)| !definition.body.contains(&mut is_no_sum));
    let named = |(id, definition): (_, &throng_model::Definition)| {
        Some((id, scalars.formula(logic, &definition.body).ok().filter(|&term| logic.sort(term) == Sort::Int)?))
    };
    sums.filter_map(named).collect()
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Word {
    Name(DefinitionId),
    Term(Term),
}

pub struct Words<'a> {
    scalars: &'a Scalars<'a>,
    /// The longest first.
    sums: Vec<(DefinitionId, Sum<Term>)>,
}

impl<'a> Words<'a> {
    pub fn new(scalars: &'a Scalars, named: &[(DefinitionId, Term)], logic: &Logic) -> Self {
        let mut sums: Vec<_> = named.iter().map(|&(id, term)| (id, sum(logic, term))).collect();
        sums.sort_by_key(|(_, sum)| std::cmp::Reverse(sum.atoms().count()));
        Words { scalars, sums }
    }

    /// `None` if the formula reads a cell that the model does not have.
    pub fn formula(&self, logic: &mut Logic, formula: Term) -> Option<Expr> {
        let span = Span::NONE;
        match logic[formula].clone() {
            Node::And(parts) => Some(Expr::all(self.formulas(logic, &parts)?, span)),
            Node::Or(parts) => Some(Expr::any(self.formulas(logic, &parts)?, span)),
            Node::Not(inner) => match constraint(logic, inner).and_then(|one| one.complement()).as_deref() {
                Some([opposite]) => self.constraint(logic, opposite),
                _ => self.formula(logic, inner).map(Expr::negated),
            },
            _ => match constraint(logic, formula) {
                Some(constraint) => self.constraint(logic, &constraint),
                None => self.term(logic, formula),
            },
        }
    }

    pub fn number(&self, logic: &mut Logic, number: Term) -> Option<Expr> {
        let sum = sum(logic, number);
        let atoms = sum.atoms().map(|&atom| Some((atom, self.term(logic, atom)?)));
        let atoms = atoms.collect::<Option<hashbrown::HashMap<_, _>>>()?;
        Some(sum.expr(&mut |atom| atoms[atom].clone(), Span::NONE))
    }

    fn formulas(&self, logic: &mut Logic, formulas: &[Term]) -> Option<Vec<Expr>> {
        formulas.iter().map(|&formula| self.formula(logic, formula)).collect()
    }

    fn term(&self, logic: &mut Logic, term: Term) -> Option<Expr> {
        let (term, mut scratch) = (self.scalars.restore(logic, term), Proof::default());
        self.scalars.lowering.add_lemma(logic, term, &mut scratch);
        scratch.lemmas.pop().filter(|_| scratch.locals.is_empty()).map(|lemma| lemma.expr)
    }

    fn constraint(&self, logic: &mut Logic, constraint: &Constraint<Term>) -> Option<Expr> {
        let (mut rest, mut names) = (constraint.sum().clone(), Sum::ZERO);
        for (id, named) in &self.sums {
            let factor = rest.coefficient(named.atoms().next()?);
            if factor != 0 && named.terms().all(|(atom, once)| once == 1 && rest.coefficient(atom) == factor) {
                rest = rest.plus(-factor, named)?;
                names = names.plus(factor, &Sum::atom(Word::Name(*id)))?;
            }
        }
        let terms = rest.atoms().map(|&atom| Some((atom, self.term(logic, atom)?)));
        let terms = terms.collect::<Option<hashbrown::HashMap<_, _>>>()?;
        let whole = rest.expand(|&atom| Sum::atom(Word::Term(atom)))?.plus(1, &names)?;
        let mut word = |word: &Word| match word {
            Word::Name(id) => Expr::new(Kind::Call(*id, Vec::new()), Span::NONE),
            Word::Term(term) => terms[term].clone(),
        };
        Some(Constraint::new(whole, constraint.test()).expr(&mut word, Span::NONE))
    }
}

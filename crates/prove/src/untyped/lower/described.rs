//! Sets of sets and of functions. Their members are values of a layout, so quantifying over them is second-order.

use std::rc::Rc;

use super::Lowering;
use super::layout::Layout;
use super::sets::PARTS;
use super::shape::Shape;
use super::symbolic::{Description, Form, Part, Set, Symbolic};
use crate::logic::{Logic, Node, Symbol, Term, Var, tuples};
use crate::untyped::terms::{every, fresh_like, operands, replace};
use crate::{Stop, Update};

impl Lowering<'_> {
    /// The values of `shape` for which `test` holds.
    pub fn describe(
        &mut self,
        mut shape: Shape,
        test: impl FnOnce(&mut Self, &Symbolic) -> Result<Term, Stop>,
    ) -> Result<Set, Stop> {
        self.settle(&mut shape, false);
        let layout = self.lay_out(&shape, "some", &[], Logic::rigid_symbol)?;
        let value = layout.read(&mut self.logic, &[]);
        let holds = if layout.cases.is_empty() { Term::FALSE } else { test(self, &value)? };
        Ok(Set::Described(Rc::new(Description { shape, layout, holds })))
    }

    /// `SUBSET set`.
    pub fn subsets(&mut self, set: &Set) -> Result<Set, Stop> {
        let parts = self.parts(set)?;
        let listed = self.listed(parts);
        let shape = Shape { set: Some(Box::new(self.member_shape(&listed)?)), ..Shape::default() };
        self.describe(shape, |this, value| {
            let members = this.members_of(value)?;
            this.subset(&members, set)
        })
    }

    /// `[domain -> range]`.
    pub fn functions(&mut self, domain: &Set, range: &Set) -> Result<Set, Stop> {
        let values = self.member_shape(range)?;
        let blank = self.tabulate(domain, |_, _| Ok(Symbolic::default()))?;
        let mut shape = self.shape_of(&blank)?;
        let function = shape.function.as_mut().map(|function| &mut function.value);
        shape.records.values_mut().flatten().chain(function).for_each(|field| *field = values.clone());
        self.describe(shape, |this, function| {
            let (keys, wanted) = (this.keys(function).into(), this.keys(&blank).into());
            let mut all = vec![this.equal(&keys, &wanted)?];
            for entry in this.entries(function) {
                let inside = this.contains(range, &entry.part.element)?;
                let inside = this.logic.implies(entry.part.guard, inside);
                all.push(every(&mut this.logic, &entry.part.vars, inside));
            }
            Ok(this.logic.and(all))
        })
    }

    /// Whether the members cannot be listed.
    pub fn is_second_order(&mut self, set: &Set) -> bool {
        let Set::Described(description) = set else { return false };
        let mut count = 1_usize;
        for leaf in description.layout.leaves(&mut self.logic, &[]) {
            let values = self.logic.finite_values(self.logic[leaf.symbol].result).map_or(1, |values| values.len());
            count = count.saturating_mul(if leaf.vars.is_empty() { values } else { usize::MAX });
        }
        count > PARTS / 16
    }

    pub fn enumerate(&mut self, description: &Rc<Description>) -> Result<Vec<Part>, Stop> {
        if self.is_second_order(&Set::Described(description.clone())) {
            return Err(self.unsupported("listing the members of a set of sets or functions"));
        }
        let leaves = description.layout.leaves(&mut self.logic, &[]);
        let (logic, mut vars) = (&mut self.logic, Vec::new());
        let mut choices = Vec::new();
        for leaf in &leaves {
            let sort = logic[leaf.symbol].result;
            let values = logic.finite_values(sort).unwrap_or_else(|| {
                vars.push(logic.fresh_var("x", sort));
                logic.vars(&vars[vars.len() - 1..])
            });
            let update = |value| Update { symbol: leaf.symbol, indices: Vec::new(), value };
            choices.push(values.into_iter().map(update).collect());
        }
        let value = description.layout.read(logic, &[]);
        let part = |updates: Vec<Update>| {
            let element = value.map_terms(logic, &mut |logic, term| replace(logic, term, &updates));
            Part { vars: vars.clone(), guard: replace(logic, description.holds, &updates), element }.open(logic)
        };
        Ok(tuples(&choices).into_iter().map(part).filter(|part| part.guard != Term::FALSE).collect())
    }

    /// New symbols for a member of the set, their value, and the condition under which it is a member.
    pub fn name_member(&mut self, set: &Set, name: &str) -> Result<(Layout, Symbolic, Term), Stop> {
        let mut shape = self.member_shape(set)?;
        self.settle(&mut shape, false);
        let layout = self.lay_out(&shape, name, &[], Logic::rigid_symbol)?;
        let value = layout.read(&mut self.logic, &[]);
        let member = self.contains(set, &value)?;
        Ok((layout, value, member))
    }

    /// Any member, for a step to choose, and the condition on the choice.
    pub fn pick(&mut self, set: &Set, name: &str) -> Result<(Symbolic, Term), Stop> {
        if let Set::Described(_) = set {
            return self.name_member(set, name).map(|(_, value, member)| (value, member));
        }
        let parts = self.parts(set)?;
        let constant = |logic: &mut Logic, sort| {
            let symbol = logic.rigid_symbol(name, &[], sort);
            logic.apply(symbol, &[])
        };
        let cases = Vec::from_iter((0..parts.len()).map(|at| format!("case{at}")));
        let selector = (parts.len() > 1).then(|| self.logic.enumeration(name, cases));
        let selector = selector.map(|sort| (constant(&mut self.logic, sort), sort));
        let (mut values, mut conditions) = (Vec::new(), Vec::new());
        for (at, part) in parts.iter().enumerate() {
            let logic = &mut self.logic;
            let chosen = selector.map_or(Term::TRUE, |(selector, sort)| {
                let case = logic.element(sort, at as u32);
                logic.equal(selector, case)
            });
            let sorts = Vec::from_iter(part.vars.iter().map(|&var| logic.var_sort(var)));
            let slots = Vec::from_iter(sorts.into_iter().map(|sort| constant(logic, sort)));
            let (guard, value) = part.at(logic, &slots);
            conditions.push(logic.implies(chosen, guard));
            values.push((chosen, value));
        }
        let condition = if parts.is_empty() { Term::FALSE } else { self.logic.and(conditions) };
        Ok((self.first_of(values), condition))
    }

    /// Whether `test` holds of some member of a set of sets, such as the majorities. That is first-order if it bounds
    /// the member from above and otherwise only wants it large: then the greatest candidate decides.
    pub fn some_subset(
        &mut self,
        sets: &Set,
        test: impl FnOnce(&mut Self, &Symbolic) -> Result<Term, Stop>,
    ) -> Result<Term, Stop> {
        let refusal = self.unsupported("this quantifier over sets or functions outside a step's own choices");
        let (layout, value, member) = self.name_member(sets, "some")?;
        let leaves = layout.leaves(&mut self.logic, &[]);
        let ([leaf], [(_, Form::Set(_))]) = (&leaves[..], value.forms()) else { return Err(refusal) };
        let truth = self.within(&[], member, |this| test(this, &value))?;
        let logic = &mut self.logic;
        let mut cases = Vec::new();
        for case in operands(logic, truth, false) {
            let (point, both) = (fresh_like(logic, &leaf.vars), logic.and([member, case]));
            let (mut bounds, mut wishes) = (Vec::new(), Vec::new());
            for conjunct in operands(logic, both, true) {
                if is_monotone(logic, conjunct, leaf.symbol, true) {
                    wishes.push(conjunct);
                } else {
                    bounds.push(upper_bound(logic, conjunct, leaf.symbol, &point).ok_or_else(|| refusal.clone())?);
                }
            }
            let greatest = Update { symbol: leaf.symbol, indices: point, value: logic.and(bounds) };
            let wishes = logic.and(wishes);
            cases.push(replace(logic, wishes, &[greatest]));
        }
        Ok(logic.or(cases))
    }
}

/// Whether the term can only rise (or, if not `rising`, only fall) as the relation grows.
fn is_monotone(logic: &Logic, term: Term, relation: Symbol, rising: bool) -> bool {
    let follows = |term: Term, rising| is_monotone(logic, term, relation, rising);
    match logic[term] {
        _ if !logic.symbols_in([term]).contains(&relation) => true,
        Node::Apply(symbol, ref arguments) => {
            symbol == relation && rising && !logic.symbols_in(arguments.iter().copied()).contains(&relation)
        }
        Node::Not(inner) => follows(inner, !rising),
        Node::Less([a, b]) => follows(a, !rising) && follows(b, rising),
        Node::Multiply([by, inner]) if let Node::Int(by) = logic[by] => follows(inner, rising == (by >= 0)),
        Node::Divide([inner, by]) if let Node::Int(1..) = logic[by] => follows(inner, rising),
        Node::And(_) | Node::Or(_) | Node::Add(_) | Node::Forall(..) | Node::Count(..) => {
            logic[term].children().iter().all(|&child| follows(child, rising))
        }
        _ => false,
    }
}

/// A formula `bound` such that `formula` says: whenever the relation holds at `point`, so does `bound`.
fn upper_bound(logic: &mut Logic, formula: Term, relation: Symbol, point: &[Var]) -> Option<Term> {
    let conjuncts = operands(logic, formula, true);
    if conjuncts.len() > 1 {
        let bounds = conjuncts.into_iter().map(|part| upper_bound(logic, part, relation, point));
        return bounds.collect::<Option<Vec<_>>>().map(|bounds| logic.and(bounds));
    }
    let mentions = |logic: &Logic, term: Term| logic.symbols_in([term]).contains(&relation);
    let (with, mut cases): (Vec<Term>, Vec<Term>) =
        operands(logic, formula, false).into_iter().partition(|&part| mentions(logic, part));
    let [only] = with[..] else { return None };
    match logic[only].clone() {
        Node::Forall(vars, body) => {
            let bound = upper_bound(logic, body, relation, point)?;
            cases.push(every(logic, &vars, bound));
        }
        Node::Not(inner) if let Node::Apply(symbol, arguments) = logic[inner].clone() => {
            if symbol != relation || arguments.iter().any(|&argument| mentions(logic, argument)) {
                return None;
            }
            let point = logic.vars(point);
            cases.extend(arguments.into_iter().zip(point).map(|(argument, at)| logic.differ(argument, at)));
        }
        _ if only != formula => cases.push(upper_bound(logic, only, relation, point)?),
        _ => return None,
    }
    Some(logic.or(cases))
}

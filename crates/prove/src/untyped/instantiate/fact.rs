//! The one law of counting that proofs use: a linear inequality that holds of each member holds of the sums.

use super::counts::Counts;
use crate::logic::{Logic, Sort, Term, Var};
use crate::untyped::terms::{fresh_vars, sum};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Group {
    /// By the application of a count function.
    Counted(Term),
    /// The set of this one member.
    Single(Term),
}

/// A member's weight is `base` plus the factors of the groups that it is in. If no weight is negative, then neither is
/// the total, and it is at least the number of members with a positive weight, up to `distinct` of them.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Fact {
    pub sort: Sort,
    pub groups: Vec<(i64, Group)>,
    pub base: i64,
    pub distinct: usize,
}

impl Fact {
    /// The premise and the conclusion.
    pub fn formulas(&self, logic: &mut Logic, counts: &mut Counts) -> (Term, Term) {
        let groups = &self.groups;
        let (one, size) = (logic.int(1), counts.size(logic, self.sort));
        let weighs = |logic: &mut Logic, member: Var, least: i64| {
            let member = logic.var(member);
            let part = |&(factor, group): &(i64, Group)| match group {
                Group::Counted(count) => (factor, counts.includes(logic, count, member)),
                Group::Single(only) => (factor, logic.equal(only, member)),
            };
            let parts = Vec::from_iter(groups.iter().map(part));
            at_least(logic, &parts, least - self.base)
        };
        let sizes =
            groups.iter().map(|&(factor, group)| (factor, if let Group::Counted(count) = group { count } else { one }));
        let total = sum(logic, &Vec::from_iter(sizes.chain([(self.base, size)])));

        let mut conclusions = Vec::new();
        for number in 0..=self.distinct {
            let members = fresh_vars(logic, vec![self.sort; number]);
            let mut premises = Vec::from_iter(members.iter().map(|&member| weighs(logic, member, 1)));
            let (terms, number) = (logic.vars(&members), logic.int(number as i64));
            premises.push(logic.distinct(&terms));
            let (premise, reached) = (logic.and(premises), logic.less_equal(number, total));
            let conclusion = logic.implies(premise, reached);
            conclusions.push(logic.forall(&members, conclusion));
        }
        let (member, conclusion) = (logic.fresh_var("x", self.sort), logic.and(conclusions));
        let premise = weighs(logic, member, 0);
        (logic.forall(&[member], premise), conclusion)
    }
}

/// Whether the factors of the true formulas add up to `least` or more.
fn at_least(logic: &mut Logic, parts: &[(i64, Term)], least: i64) -> Term {
    let [(factor, first), rest @ ..] = parts else { return Term::bool(least <= 0) };
    let (with, without) = (at_least(logic, rest, least - factor), at_least(logic, rest, least));
    logic.ite(*first, with, without)
}

//! What the lowering hands to the searches: a typed system, and what must be shown of it.

use std::rc::Rc;

use throng_model::{DefinitionId, Expr, LocalId, ParameterId, Span, VariableId};

use super::lower::{Layout, Probe, Symbolic};
use super::terms::{between, sum};
use crate::Transition;
use crate::logic::{Logic, Sort, Symbol, Term, Var};

/// A free sort: a finite, non-empty set of the model.
#[derive(Clone, Debug)]
pub struct Domain {
    pub sort: Sort,
    pub origin: Origin,
    pub numbering: Option<Numbering>,
    /// Any member.
    pub filler: Symbol,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    Set(ParameterId),
    /// Each value of the sort stands for one member of a set of sets.
    Family(ParameterId),
    /// A range of integers, with the definition that names it, and whether functions are built on it.
    Range {
        name: Option<DefinitionId>,
        indexes: bool,
    },
}

/// For a sort whose members are integers.
#[derive(Clone, Copy, Debug)]
pub struct Numbering {
    /// From the sort to the integers.
    pub number: Symbol,
    /// Its inverse.
    pub member: Symbol,
    /// If the members are exactly the integers between two bounds.
    pub bounds: Option<(Term, Term)>,
}

impl Domain {
    pub fn bounds(&self) -> Option<(Term, Term)> {
        self.numbering?.bounds
    }

    /// How many members a range has.
    pub fn size_axiom(&self, logic: &mut Logic) -> Term {
        let Some((low, high)) = self.bounds() else { return Term::TRUE };
        let (var, one) = (logic.fresh_var("x", self.sort), logic.int(1));
        let (count, size) = (logic.count(&[var], Term::TRUE), sum(logic, &[(1, high), (-1, low), (1, one)]));
        logic.equal(count, size)
    }

    /// Members have different numbers, within the bounds.
    pub fn numbering_axiom(&self, logic: &mut Logic) -> Term {
        let Some(numbering) = self.numbering else { return Term::TRUE };
        let var = logic.fresh_var("x", self.sort);
        let member = logic.var(var);
        let number = logic.apply(numbering.number, &[member]);
        let again = logic.apply(numbering.member, &[number]);
        let inside = numbering.bounds.map_or(Term::TRUE, |(low, high)| between(logic, low, number, high));
        let same = logic.equal(again, member);
        let both = logic.and([same, inside]);
        logic.forall(&[var], both)
    }
}

/// A transition system. Any symbol that is neither rigid nor of the state is an input, which each step chooses anew.
#[derive(Clone, Debug)]
pub struct Rules {
    pub domains: Vec<Domain>,
    pub axioms: Vec<Term>,
    /// True on finite instances, where it makes each `CHOOSE` take the least candidate; false in a proof.
    pub finite: Symbol,
    pub rigid: Vec<Symbol>,
    pub state: Vec<Symbol>,
    /// Steps that write the whole state and read none of it.
    pub init: Rc<[Transition]>,
    pub steps: Rc<[Transition]>,
}

impl Rules {
    pub fn is_input(&self, symbol: Symbol) -> bool {
        !self.rigid.contains(&symbol) && !self.state.contains(&symbol)
    }

    pub fn domain(&self, sort: Sort) -> Option<&Domain> {
        self.domains.iter().find(|domain| domain.sort == sort)
    }
}

pub fn terms_of(step: &Transition) -> impl Iterator<Item = Term> {
    step.updates.iter().map(|update| update.value).chain([step.guard])
}

/// Something that must never happen in a reachable state, or in a step from one.
#[derive(Clone, Debug)]
pub struct Duty {
    pub kind: DutyKind,
    /// It reads the next state only if there are `steps`.
    pub bad: Term,
    pub steps: Option<Rc<[Transition]>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DutyKind {
    Property,
    /// An evaluation error, with its place and what may be wrong.
    Fault(Span, &'static str),
    /// A value that the inferred sorts cannot hold.
    Misfit(Span),
    /// A step that does not lower the ranking as it should.
    Ranking,
    /// A state in which the goal is open and no fair action is enabled.
    Stuck,
}

/// A state formula that may be an invariant.
#[derive(Clone, Debug)]
pub struct Hint {
    pub formula: Term,
    pub source: Option<Expr>,
    /// The variable whose value it gives, and under which condition.
    pub defines: Option<(VariableId, Term)>,
}

/// A weakly fair action for each value of `vars` that satisfies `guard`.
#[derive(Clone, Debug)]
pub struct Fair {
    pub vars: Vec<Var>,
    pub guard: Term,
    pub steps: Vec<Transition>,
}

/// No fair behaviour may be `pending` for ever and `often` again and again.
#[derive(Clone, Debug)]
pub struct Liveness {
    pub pending: Term,
    pub often: Term,
    pub fair: Vec<Fair>,
}

/// A name of the model that a layout stores.
#[derive(Clone, Debug)]
pub struct Root {
    pub name: RootName,
    pub layout: Layout,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RootName {
    Variable(VariableId),
    Parameter(ParameterId),
    /// A name that the property binds.
    Local(LocalId),
    /// The first argument of each symbol is the member of the family that it describes.
    FamilyMember,
}

/// One way in which a property could fail. The rules have the monitors that watch for it.
#[derive(Clone)]
pub struct Problem {
    pub rules: Rules,
    pub roots: Vec<Root>,
    pub duties: Vec<Duty>,
    pub liveness: Option<Liveness>,
    pub hints: Vec<Hint>,
    /// The formulas of the model, in which the atoms of lemmas are looked for.
    pub corpus: Vec<Term>,
    /// What the initial states are restricted to.
    pub premise: Term,
    /// The names that the property binds, with their domains.
    pub bound: Vec<(LocalId, Expr)>,
    /// The state predicates of the property, to compare with the reference evaluator.
    pub probes: Vec<Probe>,
    /// Whether the monitors watch for all that the failure needs.
    pub exact: bool,
}

impl Problem {
    /// Whether a finite run that does what a duty forbids shows that the property fails.
    pub fn is_finite(&self) -> bool {
        self.exact && self.liveness.is_none()
    }
}

/// The model, for those parameters that leave the same ranges empty.
pub struct Translation {
    pub rules: Rules,
    pub variables: Vec<Symbolic>,
    /// The values of the free parameters.
    pub parameters: Vec<(ParameterId, Symbolic)>,
    /// For each property, all the ways in which it could fail.
    pub properties: Vec<Result<Vec<Problem>, crate::Stop>>,
    /// Whether every finite run extends to a fair behaviour.
    pub machine_closed: bool,
}

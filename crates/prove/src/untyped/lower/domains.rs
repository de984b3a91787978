//! Which sets of the model become sorts: free sets, and ranges of integers with free bounds.

use throng_model::{DefinitionId, Value};

use super::Lowering;
use super::symbolic::{Form, Part, Set, Symbolic};
use crate::logic::{Node, Sort, Term};
use crate::untyped::problem::{Domain, Numbering, Origin};
use crate::untyped::terms::{at_most, between, but_not, gap, plus};

/// A range of known integers is written out if it is no longer than this.
const WRITTEN_OUT: i64 = 64;
/// A range may stick out of a sort by this much at each end, as `0..N` does out of `1..N`.
const OVERHANG: i128 = 2;

impl Lowering<'_> {
    pub fn numbering(&self, sort: Sort) -> Option<Numbering> {
        self.domains.iter().find(|domain| domain.sort == sort)?.numbering
    }

    /// The sort that comes from a parameter.
    pub fn sort_for(&mut self, origin: Origin, name: &str) -> Sort {
        match self.domains.iter().find(|domain| domain.origin == origin) {
            Some(domain) => domain.sort,
            None => self.add_domain(origin, name, None),
        }
    }

    fn add_domain(&mut self, origin: Origin, name: &str, bounds: Option<(Term, Term)>) -> Sort {
        let sort = self.logic.free_sort(name);
        let numbering = bounds.map(|_| self.new_numbering(sort, bounds));
        self.domains.push(Domain { sort, origin, numbering, filler: self.logic.rigid_symbol("filler", &[], sort) });
        sort
    }

    fn new_numbering(&mut self, sort: Sort, bounds: Option<(Term, Term)>) -> Numbering {
        self.sorts_changed = true;
        let number = self.logic.rigid_symbol("number", &[sort], Sort::Int);
        Numbering { number, member: self.logic.rigid_symbol("numbered", &[Sort::Int], sort), bounds }
    }

    /// The model computes with this value, so if it is always a member of a free set, that is a set of integers.
    pub fn number_members(&mut self, value: &Symbolic) {
        let &[(_, Form::Member(term))] = value.forms() else { return };
        let sort = self.logic.sort(term);
        let place = self.domains.iter().position(|domain| domain.sort == sort && domain.numbering.is_none());
        if let Some(place) = place.filter(|_| !self.sorts_are_final) {
            self.domains[place].numbering = Some(self.new_numbering(sort, None));
        }
    }

    /// Remembers a definition that names a sort, for printing.
    pub fn name_sort(&mut self, definition: DefinitionId, value: &Symbolic) {
        let &[(_, Form::Set(Set::Range(low, high)))] = value.forms() else { return };
        for domain in self.domains.iter_mut().filter(|domain| domain.bounds() == Some((low, high))) {
            if let Origin::Range { name: name @ None, .. } = &mut domain.origin {
                *name = Some(definition);
            }
        }
    }

    /// The bounds of a sort, or of an empty range, that covers this range but for `overhang` at each end.
    fn anchor(&self, low: Term, high: Term, overhang: i128) -> Option<(Term, Term)> {
        let mut known = self.domains.iter().filter_map(Domain::bounds).chain(self.empty.iter().copied());
        let near = |a, b| gap(&self.logic, a, b).is_some_and(|gap| gap <= overhang);
        known.find(|&(least, greatest)| near(least, low) && near(high, greatest))
    }

    fn known_bounds(&self, low: Term, high: Term) -> Option<(i64, i64)> {
        let (&Node::Int(low), &Node::Int(high)) = (&self.logic[low], &self.logic[high]) else { return None };
        (high.saturating_sub(low) < WRITTEN_OUT).then_some((low, high))
    }

    /// Whether the range can be listed without a new sort and without a variable over all the integers.
    pub fn has_sort(&self, low: Term, high: Term) -> bool {
        self.known_bounds(low, high).is_some() || self.anchor(low, high, OVERHANG).is_some()
    }

    fn may_become_sort(&self, low: Term, high: Term) -> bool {
        let symbols = self.logic.symbols_in([low, high]);
        !self.sorts_are_final
            && [low, high]
                .iter()
                .all(|&bound| self.logic.free_vars(bound).is_empty() && !self.logic.has_quantifier(bound))
            && gap(&self.logic, low, high).is_none()
            && symbols.iter().all(|symbol| self.numbers.values().any(|number| number == symbol))
    }

    /// Functions are built on this set. Such a range makes a better sort than one near it that is only searched.
    pub fn index_by(&mut self, set: &Set) {
        let Set::Range(low, high) = *set else { return };
        if !self.may_become_sort(low, high) {
            return;
        }
        let covering = self.anchor(low, high, 0);
        let bounds = covering.or_else(|| self.anchor(low, high, OVERHANG));
        if let Some(place) = self.domains.iter().position(|domain| bounds.is_some() && domain.bounds() == bounds) {
            match &mut self.domains[place].origin {
                Origin::Range { indexes, .. } if covering.is_some() || *indexes => return *indexes = true,
                _ => drop(self.domains.remove(place)),
            }
        }
        self.add_domain(Origin::Range { name: None, indexes: true }, "Range", Some((low, high)));
    }

    pub fn range_parts(&mut self, low: Term, high: Term) -> Vec<Part> {
        if let Some((low, high)) = self.known_bounds(low, high) {
            return (low..=high).map(|value| Part::single(Form::Constant(Value::Int(value)).into())).collect();
        }
        if !self.has_sort(low, high) && self.may_become_sort(low, high) {
            self.add_domain(Origin::Range { name: None, indexes: false }, "Range", Some((low, high)));
        }
        let Some((least, greatest)) = self.anchor(low, high, 0).or_else(|| self.anchor(low, high, OVERHANG)) else {
            return vec![self.moving_range(low, high)];
        };
        let domain = self.domains.iter().find(|domain| domain.bounds() == Some((least, greatest))).cloned();
        let mut parts = Vec::from_iter(domain.and_then(|domain| self.members_between(&domain, low, high)));
        for distance in 1..=OVERHANG as i64 {
            for number in [plus(&mut self.logic, least, -distance), plus(&mut self.logic, greatest, distance)] {
                let guard = between(&mut self.logic, low, number, high);
                let part = Part { guard, ..Part::single(Form::scalar(&self.logic, number).into()) };
                parts.extend((guard != Term::FALSE).then_some(part));
            }
        }
        parts
    }

    fn members_between(&mut self, domain: &Domain, low: Term, high: Term) -> Option<Part> {
        let ((least, greatest), numbering) = (domain.bounds()?, domain.numbering?);
        Some(self.comprehension(domain.sort, |this, member| {
            let logic = &mut this.logic;
            let number = logic.apply(numbering.number, &[member]);
            let limits = [((low, least), (low, number)), ((greatest, high), (number, high))];
            let limits = limits.map(|(idle, (a, b))| match at_most(logic, idle.0, idle.1) {
                Term::TRUE => Term::TRUE,
                _ => at_most(logic, a, b),
            });
            logic.and(limits)
        }))
    }

    /// A range whose bounds change. If one is a member of a sort, the range is taken to lie in that sort.
    fn moving_range(&mut self, low: Term, high: Term) -> Part {
        let symbols = self.logic.symbols_in([low, high]);
        let mentioned = |domain: &&Domain| domain.numbering.is_some_and(|it| symbols.contains(&it.number));
        if let Some(domain) = self.domains.iter().find(mentioned).filter(|_| self.narrow).cloned()
            && let (Some(part), Some((least, greatest))) = (self.members_between(&domain, low, high), domain.bounds())
        {
            let logic = &mut self.logic;
            let (inhabited, inside) =
                (at_most(logic, low, high), [at_most(logic, least, low), at_most(logic, high, greatest)]);
            let inside = logic.and(inside);
            let sticks_out = but_not(logic, inhabited, inside);
            self.misfit(sticks_out);
            return part;
        }
        self.integers_between(low, high)
    }

    pub fn integers_between(&mut self, low: Term, high: Term) -> Part {
        self.comprehension(Sort::Int, |this, number| between(&mut this.logic, low, number, high))
    }
}

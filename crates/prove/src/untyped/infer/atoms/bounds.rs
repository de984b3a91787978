//! Atoms that bound the difference of two numbers: counters, places in a range, and the sizes of sets.

use std::ops::RangeInclusive;

use super::{COMPOUND, INVENTED, Maker, QUANTIFIED, new_values};
use crate::logic::{Logic, Node, Sort, Term};
use crate::untyped::finite::Evaluator;
use crate::untyped::lower::Leaf;
use crate::untyped::terms::{Linear, but_not, sum};

impl Maker<'_> {
    /// The terms that stand for places in a range or among the integers, and the other integers of the state.
    fn numbers(&mut self) -> (Vec<Term>, Vec<Term>) {
        let (mut places, mut numbers) = (Vec::new(), Vec::new());
        let compared = |logic: &Logic, term: Term| matches!(logic[term], Node::Less(_));
        let compared = self.logic.symbols_in(self.text.iter().copied().filter(|&term| compared(self.logic, term)));
        let ordered =
            |sort| self.problem.rules.domain(sort)?.numbering.map(|it| it.number).filter(|it| compared.contains(it));
        for (sort, number) in
            self.problem.rules.domains.iter().filter_map(|domain| Some((domain.sort, ordered(domain.sort)?)))
        {
            let any = self.any(sort);
            places.push(self.logic.apply(number, &[any]));
        }
        for leaf in self.leaves.clone() {
            let (term, sort) = (self.applied(&leaf), self.logic[leaf.symbol].result);
            numbers.extend((sort == Sort::Int).then_some(term));
            places.extend(ordered(sort).map(|number| self.logic.apply(number, &[term])));
        }
        if self.leaves.iter().any(|leaf| self.logic[leaf.symbol].arguments.contains(&Sort::Int)) {
            places.push(self.any(Sort::Int));
        }
        (places, numbers)
    }

    /// The sizes of the state's sets over the sorts that the text counts, and those of their complements.
    fn counts(&mut self) -> [Vec<Term>; 2] {
        let counted = |&term: &Term| match &self.logic[term] {
            Node::Count(vars, _) => Some(self.logic.var_sort(vars[0])),
            _ => None,
        };
        let sorts = Vec::from_iter(self.text.iter().filter_map(counted));
        let quoted = self.quoted_where(|logic, term| matches!(logic[term], Node::Count(..)));
        let (mut counts, mut complements) = (if self.extras.unrelated { quoted } else { Vec::new() }, Vec::new());
        for domain in self.problem.rules.domains.iter().filter(|domain| sorts.contains(&domain.sort)) {
            let var = self.logic.fresh_var("x", domain.sort);
            let is_set = |leaf: &&Leaf| leaf.membership && self.logic[leaf.symbol].arguments == [domain.sort];
            let sets = Vec::from_iter(self.leaves.iter().filter(is_set).map(|leaf| leaf.symbol));
            let member = self.logic.var(var);
            let sets = Vec::from_iter(sets.into_iter().map(|set| self.logic.apply(set, &[member])));
            for &set in &sets {
                let (others, outside) =
                    (sets.iter().filter(|&&other| other != set && sets.len() < 3), self.logic.not(set));
                let differences = Vec::from_iter(others.map(|&other| but_not(self.logic, set, other)));
                counts.extend([set].into_iter().chain(differences).map(|body| self.logic.count(&[var], body)));
                complements.push(self.logic.count(&[var], outside));
            }
        }
        [counts, complements].map(|mut counts| {
            counts.retain(|&count| self.extras.unrelated || self.is_monotone(count));
            counts
        })
    }

    /// Whether the sample steps all move the number in one direction.
    fn is_monotone(&self, number: Term) -> bool {
        let value = |world| Evaluator::new(self.logic, world).value(number);
        let changes = Vec::from_iter(self.steps.iter().map(|(before, after)| value(after) - value(before)));
        changes.iter().all(|&change| change >= 0) || changes.iter().all(|&change| change <= 0)
    }

    fn bound(&mut self, factor: i64, a: Term, b: Term, bounds: RangeInclusive<i64>, cost: u32) -> Term {
        let b = self.apart(b);
        let difference = sum(self.logic, &[(factor, a), (-1, b)]);
        if !self.is_rigid(difference) {
            self.add(difference, Some(bounds), cost);
        }
        difference
    }

    pub(super) fn bounds(&mut self) {
        let ((places, mut numbers), zero, wide) = (self.numbers(), self.logic.int(0), self.extras.unrelated);
        numbers.retain(|&number| wide || !self.is_rigid(number));
        for (at, &place) in places.iter().enumerate() {
            let others = places[..=at].iter().chain(&numbers).filter(|&&other| wide || self.meets_a_place(other));
            for other in Vec::from_iter(others.copied()) {
                let difference = self.bound(1, place, other, if wide { -2..=1 } else { -1..=0 }, COMPOUND);
                let signs = [self.logic.less(difference, zero), self.logic.less(zero, difference)];
                self.literals.extend(signs.into_iter().flat_map(|sign| [sign, self.logic.not(sign)]));
            }
            if wide || self.meets_a_place(place) {
                self.bound(1, place, zero, -1..=1, QUANTIFIED);
            }
        }
        let scale = |&term: &Term| match self.logic[term] {
            Node::Divide([_, by]) if let Node::Int(by @ 2..=4) = self.logic[by] => Some(by),
            _ => None,
        };
        let (scales, [counts, complements]) = (Vec::from_iter(self.text.iter().filter_map(scale)), self.counts());
        for (at, &number) in numbers.iter().enumerate() {
            self.bound(1, number, zero, -1..=wide.into(), QUANTIFIED);
            // Where the text divides by a constant, counters are first compared with counts at that scale alone.
            let is_size = self.stores_count(number);
            let others = numbers[..=at].iter().filter(|&&other| wide || self.stores_count(other) == is_size);
            for other in Vec::from_iter(
                others
                    .chain(counts.iter().filter(|_| wide || is_size || scales.is_empty()))
                    .chain(complements.iter().filter(|_| wide || is_size))
                    .copied(),
            ) {
                self.bound(1, number, other, -2..=1, COMPOUND);
            }
            for (&scale, &count) in scales.iter().flat_map(|scale| counts.iter().map(move |count| (scale, count))) {
                self.bound(scale, number, count, -1..=scale, COMPOUND);
            }
        }
        for (at, &count) in counts.iter().enumerate().filter(|_| wide) {
            self.bound(1, count, zero, 0..=1, INVENTED);
            for &other in &counts[..at] {
                self.bound(1, count, other, -1..=0, INVENTED);
            }
        }
    }

    /// Whether the text uses a number like this one as an index, or compares it with a place.
    fn meets_a_place(&self, number: Term) -> bool {
        let head = |term: Term| if let Node::Apply(symbol, _) = self.logic[term] { Some(symbol) } else { None };
        let numberings =
            Vec::from_iter(self.problem.rules.domains.iter().filter_map(|domain| Some(domain.numbering?.number)));
        let is_place =
            |term: Term| head(term).is_none_or(|it| numberings.contains(&it) || self.problem.rules.is_input(it));
        self.text.iter().any(|&term| {
            let numbers = self.logic[term].children().iter().filter(|&&child| self.logic.sort(child) == Sort::Int);
            let parts =
                Vec::from_iter(numbers.flat_map(|&child| Linear::of(self.logic, &[(1, child)]).factors.into_keys()));
            let Some(own) = parts.iter().position(|&part| head(part) == head(number)) else { return false };
            let other_place = parts.iter().enumerate().any(|(at, &part)| {
                at != own && self.logic[part].children().len() < 2 && !self.logic.has_quantifier(part) && is_place(part)
            });
            matches!(self.logic[term], Node::Apply(..)) || other_place
        })
    }

    fn stores_count(&self, number: Term) -> bool {
        let Node::Apply(symbol, _) = self.logic[number] else { return false };
        let mut values = Vec::from_iter(new_values(self.problem, symbol));
        while let Some(value) = values.pop() {
            match self.logic[value] {
                Node::Count(..) => return true,
                Node::Ite([_, then, otherwise]) => values.extend([then, otherwise]),
                _ => {}
            }
        }
        false
    }
}

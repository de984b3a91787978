//! Sets whose members can be listed with first-order variables.

use throng_model::Value;

use super::Lowering;
use super::shape::{Pattern, Shape};
use super::symbolic::{Entry, Form, Part, Set, Symbolic};
use crate::Stop;
use crate::logic::{Node, Sort, Term, tuples};
use crate::untyped::terms::{between, but_not, every, replace, some, sum};

/// The most parts of one set.
pub const PARTS: usize = 4096;

impl Lowering<'_> {
    /// The union of the parts. Those with the same known member, or over all of one sort, become one.
    pub fn listed(&mut self, parts: Vec<Part>) -> Set {
        let mut kept: Vec<(Option<Pattern>, Part)> = Vec::new();
        for part in parts.into_iter().filter(|part| part.guard != Term::FALSE) {
            let pattern = match (&part.vars[..], part.element.forms()) {
                ([], _) => part.element.known().map(Pattern::Constant),
                (&[var], &[(_, Form::Member(term) | Form::Int(term))]) if self.logic[term] == Node::Var(var) => {
                    Some(Pattern::Slot(self.logic.var_sort(var)))
                }
                _ => None,
            };
            match kept.iter_mut().find(|(known, _)| pattern.is_some() && *known == pattern) {
                Some((_, earlier)) => {
                    let slots = self.logic.vars(&earlier.vars);
                    let guard = self.logic.substitute(part.guard, &part.vars, &slots);
                    earlier.guard = self.logic.or([earlier.guard, guard]);
                }
                None => kept.push((pattern, part)),
            }
        }
        Set::Listed(kept.into_iter().map(|(_, part)| part).collect())
    }

    /// All the values of a sort for which `test` holds.
    pub fn comprehension(&mut self, sort: Sort, test: impl FnOnce(&mut Self, Term) -> Term) -> Part {
        let var = self.logic.fresh_var("x", sort);
        let term = self.logic.var(var);
        Part { vars: vec![var], guard: test(self, term), element: Form::scalar(&self.logic, term).into() }
    }

    /// The value as a set, which it must be.
    pub fn set(&mut self, value: &Symbolic) -> Result<Set, Stop> {
        let is_set = self.any_form(value, |_, form| Ok::<_, Stop>(Term::bool(matches!(form, Form::Set(_)))))?;
        self.require(is_set, "an operand here may not be a set");
        self.members_of(value)
    }

    /// The value where it is a set. Elsewhere the result means nothing.
    pub fn members_of(&mut self, value: &Symbolic) -> Result<Set, Stop> {
        let sets = value.forms().iter().filter_map(|(guard, form)| match form {
            Form::Set(set) => Some((*guard, set)),
            _ => None,
        });
        let sets = Vec::from_iter(sets);
        if let [(_, only)] = sets[..] {
            return Ok(only.clone());
        }
        let mut parts = Vec::new();
        for (guard, set) in sets {
            parts.extend(self.parts(set)?.iter().map(|part| part.under(&mut self.logic, guard)));
        }
        Ok(self.listed(parts))
    }

    /// The parts, each with new variables.
    pub fn parts(&mut self, set: &Set) -> Result<Vec<Part>, Stop> {
        match set {
            Set::Listed(parts) => Ok(parts.iter().map(|part| part.open(&mut self.logic)).collect()),
            &Set::Range(low, high) => Ok(self.range_parts(low, high)),
            Set::Described(description) => self.enumerate(description),
        }
    }

    pub fn contains(&mut self, set: &Set, value: &Symbolic) -> Result<Term, Stop> {
        match set {
            &Set::Range(low, high) => self.any_form(value, |this, form| {
                let whole = |term| this.numbering(this.logic.sort(term)).and_then(|it| it.bounds) == Some((low, high));
                if matches!(*form, Form::Member(term) if whole(term)) {
                    return Ok(Term::TRUE);
                }
                let number = this.form_as(form, Sort::Int);
                Ok(number.map_or(Term::FALSE, |(_, number)| between(&mut this.logic, low, number, high)))
            }),
            Set::Described(description) => {
                let (updates, misfit) = self.store(&description.layout, value)?;
                let holds = replace(&mut self.logic, description.holds, &updates);
                Ok(but_not(&mut self.logic, holds, misfit))
            }
            Set::Listed(_) => {
                let parts = self.parts(set)?;
                self.any_form(value, |this, form| {
                    let value = form.clone().into();
                    this.some_member(&parts, |this, member| this.equal(member, &value))
                })
            }
        }
    }

    /// Whether `test`, which cannot fail in the model, holds of some member.
    pub fn some_member(
        &mut self,
        parts: &[Part],
        mut test: impl FnMut(&mut Self, &Symbolic) -> Result<Term, Stop>,
    ) -> Result<Term, Stop> {
        let mut cases = Vec::new();
        for part in parts {
            let truth = test(self, &part.element)?;
            let both = self.logic.and([part.guard, truth]);
            cases.push(some(&mut self.logic, &part.vars, both));
        }
        Ok(self.logic.or(cases))
    }

    pub fn subset(&mut self, small: &Set, large: &Set) -> Result<Term, Stop> {
        let mut all = Vec::new();
        for part in self.parts(small)? {
            let inside = self.contains(large, &part.element)?;
            let inside = self.logic.implies(part.guard, inside);
            all.push(every(&mut self.logic, &part.vars, inside));
        }
        Ok(self.logic.and(all))
    }

    /// Whether some member has none of the patterns.
    pub fn escapes(&mut self, set: &Set, patterns: &[Pattern]) -> Result<Term, Stop> {
        let parts = self.parts(set)?;
        self.some_member(&parts, |this, member| {
            this.any_form(member, |this, form| {
                let mut cases = Vec::new();
                for pattern in patterns {
                    cases.extend(this.matches(pattern, &form.clone().into())?.map(|(condition, _)| condition));
                }
                let matched = this.logic.or(cases);
                Ok(this.logic.not(matched))
            })
        })
    }

    /// The set as disjoint parts, in which different values of the variables give different members.
    pub fn by_pattern(&mut self, set: &Set) -> Result<Vec<Entry>, Stop> {
        let parts = self.parts(set)?;
        let set = self.listed(parts);
        let mut shape = self.member_shape(&set)?;
        self.settle(&mut shape, self.narrow);
        let patterns = self.patterns(&shape)?;
        let escapes = self.escapes(&set, &patterns)?;
        self.misfit(escapes);
        let mut entries = Vec::new();
        for key in patterns {
            let (vars, element) = self.open_pattern(&key);
            let guard = self.contains(&set, &element)?;
            entries.extend((guard != Term::FALSE).then_some(Entry { key, part: Part { vars, guard, element } }));
        }
        Ok(entries)
    }

    pub fn cardinality(&mut self, set: &Set) -> Result<Term, Stop> {
        let (zero, one) = (self.logic.int(0), self.logic.int(1));
        if let Set::Range(low, high) = *set {
            let size = sum(&mut self.logic, &[(1, high), (-1, low), (1, one)]);
            let empty = self.logic.less(high, low);
            return Ok(self.logic.ite(empty, zero, size));
        }
        let mut sizes = Vec::new();
        for Entry { part, .. } in self.by_pattern(set)? {
            sizes.push(match part.vars[..] {
                [] => self.logic.ite(part.guard, one, zero),
                [var] if self.logic.var_sort(var) != Sort::Int => self.logic.count(&[var], part.guard),
                [_] => return Err(self.unsupported("the size of a set of unbounded integers")),
                _ => return Err(self.unsupported("the size of a set whose members each name several processes")),
            });
        }
        Ok(self.logic.add(sizes))
    }

    pub fn union(&mut self, a: &Set, b: &Set) -> Result<Set, Stop> {
        if [a, b].iter().any(|set| self.is_second_order(set)) {
            let mut shape = self.member_shape(a)?;
            shape.join(self.member_shape(b)?);
            return self.describe(shape, |this, value| {
                let cases = [this.contains(a, value)?, this.contains(b, value)?];
                Ok(this.logic.or(cases))
            });
        }
        let parts = [self.loose_parts(a)?, self.loose_parts(b)?].concat();
        Ok(self.listed(parts))
    }

    /// Like `parts`, but a range does not become a sort: the set may only ever be asked for membership.
    fn loose_parts(&mut self, set: &Set) -> Result<Vec<Part>, Stop> {
        match *set {
            Set::Range(low, high) if !self.has_sort(low, high) => Ok(vec![self.integers_between(low, high)]),
            _ => self.parts(set),
        }
    }

    /// The members for which `test` holds. It runs under the condition that its operand is a member.
    pub fn filter(
        &mut self,
        set: &Set,
        mut test: impl FnMut(&mut Self, &Symbolic) -> Result<Term, Stop>,
    ) -> Result<Set, Stop> {
        if self.is_second_order(set) {
            let shape = self.member_shape(set)?;
            return self.describe(shape, |this, value| {
                let member = this.contains(set, value)?;
                let truth = this.within(&[], member, |this| test(this, value))?;
                Ok(this.logic.and([member, truth]))
            });
        }
        let mut parts = self.parts(set)?;
        for part in &mut parts {
            let truth = self.within(&part.vars, part.guard, |this| test(this, &part.element))?;
            part.guard = self.logic.and([part.guard, truth]);
        }
        Ok(self.listed(parts))
    }

    /// `UNION sets`.
    pub fn flatten(&mut self, sets: &Set) -> Result<Set, Stop> {
        let mut parts = Vec::new();
        for outer in self.parts(sets)? {
            let members = self.within(&outer.vars, outer.guard, |this| {
                let set = this.set(&outer.element)?;
                this.parts(&set)
            })?;
            for inner in members {
                let guard = self.logic.and([outer.guard, inner.guard]);
                parts.push(Part { vars: [&outer.vars[..], &inner.vars].concat(), guard, ..inner });
            }
        }
        Ok(self.listed(parts))
    }

    /// The records that take each key into its own set.
    pub fn product(&mut self, mut factors: Vec<(Value, Set)>) -> Result<Set, Stop> {
        factors.sort_by(|a, b| a.0.cmp(&b.0));
        let keys: Vec<Value> = factors.iter().map(|(key, _)| key.clone()).collect();
        if !factors.iter().any(|(_, set)| self.is_second_order(set)) {
            let parts = factors.iter().map(|(_, set)| self.loose_parts(set)).collect::<Result<Vec<_>, _>>()?;
            if parts.iter().fold(1_usize, |count, parts| count.saturating_mul(parts.len())) <= PARTS {
                let part = |chosen: Vec<Part>| Part {
                    vars: chosen.iter().flat_map(|part| part.vars.clone()).collect(),
                    guard: self.logic.and(chosen.iter().map(|part| part.guard)),
                    element: Symbolic::record(keys.iter().cloned().zip(chosen.into_iter().map(|part| part.element))),
                };
                return Ok(Set::Listed(tuples(&parts).into_iter().map(part).collect()));
            }
        }
        let fields = factors.iter().map(|(_, set)| self.member_shape(set)).collect::<Result<_, _>>()?;
        self.describe(Shape { records: [(keys, fields)].into(), ..Shape::default() }, |this, record| {
            let mut all = Vec::new();
            for (key, set) in &factors {
                let (_, field) = this.look_up(record, &Symbolic::literal(key).unwrap_or_default())?;
                all.push(this.contains(set, &field)?);
            }
            Ok(this.logic.and(all))
        })
    }
}

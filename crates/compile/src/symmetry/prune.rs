//! Makes early choices up to symmetry, so that the later ones are not made again for each mirror image.
//!
//! The successors of a state are permuted among themselves by every swap of twins in that state, and so are the
//! initial states by every permutation. So among the values of one variable it is enough to keep those that are sorted
//! within each class of twins. A kept value counts as often as there are values that sort to it.

use hashbrown::HashMap;
use throng_model::VariableId;

use super::renamer::{Caches, Renamer};
use super::sorts::{MOST_POINTS, PLAIN, SortId, Sorts, swap};
use crate::terms::{Head, Local, Loop, Operands, Side, Term, Terms};
use crate::values::{Form, Handle, Items, Operations, Primitive};

const TWINS: u32 = 1 << 20;

/// `classes` gives each point's first twin. This splits them so that twins can also be swapped in `value`.
pub fn twins(operations: &Operations, sort: SortId, classes: Handle, value: Handle) -> Option<Handle> {
    operations.cached(TWINS + sort, classes, value, || {
        let mut renamer = Renamer { sorts: operations.universe.sorts.get()?, operations, caches: &mut Caches::small() };
        let (old, mut new) = (operations.items(Form::Sequence, classes)?, Items::new());
        for point in 0..old.len() {
            let mut first = point;
            for other in (0..point).filter(|&other| old[other] == old[point] && new[other] == number(other)) {
                if renamer.maps_to(value, value, sort, &swap(other, point))? {
                    first = other;
                    break;
                }
            }
            new.push(number(first));
        }
        operations.sequence(&new)
    })
}

/// How many values become this one when they are sorted within the classes of twins; 0 if it is not sorted.
pub fn choice_weight(operations: &Operations, id: SortId, classes: Handle, value: Handle) -> Option<Handle> {
    let sorts = operations.universe.sorts.get()?;
    let (sort, members) = (sorts.get(id), operations.items(Form::Set, value));
    let owns = |sort: SortId, point: usize| sorts.get(sort).points.contains(&point);
    // In a flat value, all that a permutation moves is one plain value for each point, or none.
    let share = |point: usize| match members {
        Some(members) => (owns(sort.member, point) && members.contains(&sorts.points[point])).then_some(Handle::TRUE),
        None if value.is_node() => operations.lookup(value, sorts.points[point]).filter(|_| owns(sort.key, point)),
        None => (owns(id, point) && value == sorts.points[point]).then_some(Handle::TRUE),
    };
    // For each class: the last share, how many points have had it, and how many points there were.
    let (mut seen, mut weight) = ([(None, 0, 0); MOST_POINTS], 1);
    for (point, class) in operations.items(Form::Sequence, classes)?.iter().enumerate() {
        let ((last, run, count), share) = (&mut seen[class.as_int()? as usize], share(point));
        let is_unsorted = match (*last, share) {
            (Some(a), Some(b)) => {
                operations.compare(a, b).unwrap_or_else(|| operations.value(a).cmp(&operations.value(b))).is_gt()
            }
            (None, Some(_)) => *count > 0,
            (_, None) => false,
        };
        if is_unsorted {
            return Some(Handle::ZERO);
        }
        (*run, *count, *last) = (if *last == share { *run + 1 } else { 1 }, *count + 1, share);
        weight = weight * *count / *run;
    }
    Handle::int(weight)
}

fn number(point: usize) -> Handle {
    Handle::small(point as i32)
}

/// Whether its values are points, sets of points, or functions from points to plain values.
fn is_flat(sorts: &Sorts, id: SortId) -> bool {
    let has_plain_values =
        |id: SortId| sorts.get(id).value == PLAIN && sorts.get(id).fields.iter().all(|field| field.1 == PLAIN);
    let is_leaf = |id: SortId| has_plain_values(id) && sorts.get(id).member == PLAIN && sorts.get(id).key == PLAIN;
    id != PLAIN && has_plain_values(id) && is_leaf(sorts.get(id).member) && is_leaf(sorts.get(id).key)
}

struct Pruner<'a> {
    sorts: &'a Sorts,
    terms: &'a mut Terms,
    /// The classes of twins in all that is known before the choice.
    classes: Term,
    /// In a step, the one variable whose choices are pruned.
    chosen: Option<VariableId>,
    done: HashMap<(Term, bool), Term>,
}

/// Prunes each choice among the conjuncts that has another after it, under the twins that the earlier ones leave.
pub fn initial(root: Term, sorts: &Sorts, terms: &mut Terms) -> Term {
    let mut pruner = Pruner::new(sorts, terms);
    let (mut conjuncts, mut pending) = (Vec::new(), vec![root]);
    while let Some(term) = pending.pop() {
        match pruner.terms.head(term) {
            Head::And => pending.extend(pruner.terms.operands(term).iter().rev()),
            _ => conjuncts.push(term),
        }
    }
    let last = conjuncts.iter().rposition(|&conjunct| pruner.chooses(conjunct)).unwrap_or(0);
    for conjunct in &mut conjuncts[..last] {
        if let Some(variable) = pruner.flat_choice(*conjunct) {
            *conjunct = pruner.guarded(*conjunct, variable);
            pruner.know(variable, Side::Next);
        }
    }
    terms.make(Head::And, &conjuncts)
}

/// Prunes the choices of one variable that have another after them, under the twins in the current state.
pub fn steps(root: Term, sorts: &Sorts, terms: &mut Terms) -> Term {
    let mut pruner = Pruner::new(sorts, terms);
    (0..sorts.variables.len() as u32).for_each(|variable| pruner.know(VariableId(variable), Side::Current));
    pruner.action(root, false)
}

impl<'a> Pruner<'a> {
    fn new(sorts: &'a Sorts, terms: &'a mut Terms) -> Self {
        let blocks: Items = sorts.blocks[..sorts.points.len()].iter().map(|&first| number(first.into())).collect();
        let classes = terms.operations.sequence(&blocks).map_or(Term::FAIL, |blocks| terms.constant(blocks));
        Pruner { sorts, terms, classes, chosen: None, done: HashMap::new() }
    }

    fn know(&mut self, variable: VariableId, side: Side) {
        let (sort, value) = (self.sorts.variables[variable.index()], self.terms.local(Local::Variable(variable, side)));
        if sort != PLAIN {
            self.classes = self.terms.primitive(Primitive::Twins(sort), &[self.classes, value]);
        }
    }

    fn chooses(&self, term: Term) -> bool {
        let mut chooses = false;
        self.terms.visit(&[term], false, |part| chooses |= self.terms.head(part) == Head::AssignFrom);
        chooses
    }

    fn flat_choice(&self, term: Term) -> Option<VariableId> {
        let &target = self.terms.operands(term).first().filter(|_| self.terms.head(term) == Head::AssignFrom)?;
        let Head::Local(Local::Variable(variable, _)) = self.terms.head(target) else { return None };
        is_flat(self.sorts, self.sorts.variables[variable.index()]).then_some(variable)
    }

    fn guarded(&mut self, choice: Term, variable: VariableId) -> Term {
        let operands = [self.classes, self.terms.operands(choice)[0]];
        let weight = self.terms.primitive(Primitive::ChoiceWeight(self.sorts.variables[variable.index()]), &operands);
        self.terms.make(Head::And, &[choice, weight])
    }

    fn action(&mut self, term: Term, is_followed: bool) -> Term {
        if let Some(variable) = self.flat_choice(term).filter(|_| is_followed) {
            return if *self.chosen.get_or_insert(variable) == variable { self.guarded(term, variable) } else { term };
        }
        if let Some(&done) = self.done.get(&(term, is_followed)) {
            return done;
        }
        let (head, parts) = self.terms.parts(term);
        let (first, last_choice) = match head {
            _ if !self.terms.facts(term).assigns => return term,
            Head::And => (0, parts.iter().rposition(|&part| self.chooses(part)).unwrap_or(0)),
            Head::Branch | Head::Mark(_) => (0, 0),
            Head::If | Head::Loop(Loop::Pick, _) => (1, 0),
            _ => return term,
        };
        let mut pruned = Operands::from_slice(&parts[..first]);
        for (index, &part) in parts.iter().enumerate().skip(first) {
            pruned.push(crate::with_stack(|| self.action(part, is_followed || index < last_choice)));
        }
        let pruned = self.terms.make(head, &pruned);
        self.done.insert((term, is_followed), pruned);
        pruned
    }
}

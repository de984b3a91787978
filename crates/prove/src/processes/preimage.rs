//! The ways into a cube: for each transition and its arguments, the formula that says that it leads there.

use std::rc::Rc;

use hashbrown::HashMap;

use super::cube::Cube;
use super::ground::{Ground, MOST_SLOTS, Size, Slots, slots_in};
use crate::Transition;
use crate::logic::Term;

/// One transition with its arguments, into one cube.
#[derive(Clone)]
pub struct Way {
    /// Of the protocol's transitions, unless this is a way to hit a target.
    pub transition: usize,
    pub arguments: Slots,
    pub size: Size,
    pub formulas: Vec<Term>,
}

struct Move {
    arguments: Slots,
    /// Shared by all the moves with this transition and these arguments.
    id: usize,
}

pub struct Preimages {
    /// The one number of processes that is of interest, if not all are.
    pub fixed: Option<usize>,
    /// By transition and number of slots in the cube.
    moves: HashMap<(usize, usize), Rc<[Move]>>,
    ids: HashMap<(usize, Slots), usize>,
    bound: Vec<Rc<Transition>>,
    before: HashMap<(usize, Term), Term>,
}

impl Preimages {
    pub fn new(fixed: Option<usize>) -> Preimages {
        let (moves, ids, bound, before) = Default::default();
        Preimages { fixed, moves, ids, bound, before }
    }

    /// `None` if there is no room for so many slots.
    fn size(&self, slots: usize) -> Option<Size> {
        (slots <= MOST_SLOTS).then(|| self.fixed.map_or(Size::AtLeast(slots), Size::Exactly))
    }

    fn argument_lists(&self, ground: &mut Ground, transition: &Transition, named: usize) -> Option<Vec<Slots>> {
        let lists = ground.argument_lists(transition, named, self.fixed.unwrap_or(ground.protocol.cap));
        lists.iter().all(|arguments| slots_in(arguments) <= MOST_SLOTS).then_some(lists)
    }

    /// The ways for a target to be enabled.
    pub fn of_target(&self, ground: &mut Ground, target: &Transition) -> Option<Vec<Way>> {
        let lists = self.argument_lists(ground, target, 0)?;
        let way = |arguments: Slots| {
            let (guard, size) = (ground.bind(target, &arguments).guard, self.size(slots_in(&arguments))?);
            let guard = ground.ground(guard, size);
            Some(Way { transition: usize::MAX, arguments, size, formulas: ground.logic.conjuncts(guard).to_vec() })
        };
        lists.into_iter().map(way).collect()
    }

    fn moves(&mut self, ground: &mut Ground, transition: usize, named: usize) -> Option<Rc<[Move]>> {
        if let Some(known) = self.moves.get(&(transition, named)) {
            return Some(known.clone());
        }
        let open = &ground.protocol.transitions[transition];
        let moves = self.argument_lists(ground, open, named)?.into_iter().map(|arguments| {
            let id = *self.ids.entry((transition, arguments.clone())).or_insert_with(|| {
                self.bound.push(ground.bind(open, &arguments));
                self.bound.len() - 1
            });
            Move { arguments, id }
        });
        let moves: Rc<[Move]> = moves.collect();
        self.moves.insert((transition, named), moves.clone());
        Some(moves)
    }

    /// The ways into the cube from outside it. `None` if they need too many slots.
    pub fn of_cube(&mut self, ground: &mut Ground, cube: &Cube) -> Option<Vec<Way>> {
        let (read, mut ways) = (ground.logic.symbols_in(cube.literals.iter().copied()), Vec::new());
        for (transition, open) in ground.protocol.transitions.iter().enumerate() {
            if !read.iter().any(|&symbol| open.writes(symbol)) {
                continue;
            }
            for Move { arguments, id } in self.moves(ground, transition, cube.slots)?.iter() {
                let (size, bound) = (self.size(slots_in(arguments).max(cube.slots))?, &self.bound[*id]);
                let (mut formulas, mut changes) = (Vec::new(), false);
                for &literal in &cube.literals {
                    let before =
                        *self.before.entry((*id, literal)).or_insert_with(|| bound.after(&mut ground.logic, literal));
                    changes |= before != literal;
                    formulas.push(ground.ground(before, size));
                }
                if changes && !formulas.contains(&Term::FALSE) {
                    formulas.push(ground.ground(bound.guard, size));
                    let all = ground.logic.and(formulas);
                    let formulas = ground.logic.conjuncts(all).to_vec();
                    ways.extend((all != Term::FALSE).then(|| Way {
                        transition,
                        arguments: arguments.clone(),
                        size,
                        formulas,
                    }));
                }
            }
        }
        Some(ways)
    }
}

//! Questions to the solvers about states in which a chosen set of lemmas holds.

use hashbrown::HashMap;
use throng_model::Control;

use super::cube::Cube;
use super::decide::{Context, Decider, Valuation, switch};
use super::ground::{Ground, Size, injections};
use crate::logic::{Term, Terms};
use crate::{Options, Stop};

/// An index into `Frames::cubes`.
pub type LemmaId = usize;

/// The lemmas over one number of slots.
struct Frame {
    context: Context,
    switches: HashMap<LemmaId, Term>,
    /// Turns on the first `covered` of the assumed lemmas.
    master: Option<Term>,
    covered: usize,
}

pub struct Frames {
    /// Each lemma says that no state is in its cube.
    pub cubes: Vec<Cube>,
    assumed: Vec<LemmaId>,
    frames: HashMap<Size, Frame>,
    pub decider: Decider,
}

impl Frame {
    fn switch(&mut self, ground: &mut Ground, size: Size, id: LemmaId, cube: &Cube) -> Term {
        *self.switches.entry(id).or_insert_with(|| {
            let on = switch(&mut ground.logic);
            for images in injections(cube.slots, size.slots()) {
                let instance: Terms = cube.at(ground, &images, size).chain([on]).collect();
                self.context.exclude(ground, &instance);
            }
            on
        })
    }
}

impl Frames {
    pub fn new(options: &Options, control: &Control) -> Frames {
        Frames {
            cubes: Vec::new(),
            assumed: Vec::new(),
            frames: HashMap::new(),
            decider: Decider::new(options, control),
        }
    }

    pub fn assumed(&self) -> &[LemmaId] {
        &self.assumed
    }

    pub fn assume(&mut self, id: LemmaId) {
        self.assumed.push(id);
    }

    pub fn assume_only(&mut self, ground: &Ground, lemmas: Vec<LemmaId>) {
        self.assumed = lemmas;
        for frame in self.frames.values_mut() {
            frame.master.take().into_iter().for_each(|old| frame.context.exclude(ground, &[old]));
            frame.covered = 0;
        }
    }

    /// Lets the solvers forget a lemma that is no longer assumed.
    pub fn discard(&mut self, ground: &Ground, id: LemmaId) {
        for frame in self.frames.values_mut() {
            frame.switches.remove(&id).into_iter().for_each(|old| frame.context.exclude(ground, &[old]));
        }
    }

    /// Whether the formulas can hold along with the assumed lemmas.
    pub fn allows(&mut self, ground: &mut Ground, size: Size, formulas: &[Term]) -> Result<bool, Stop> {
        Ok(self.allows_roughly(ground, size, formulas)? && self.confirm(ground, size, formulas)?)
    }

    /// After a rough yes, the answer with arithmetic.
    pub fn confirm(&mut self, ground: &mut Ground, size: Size, formulas: &[Term]) -> Result<bool, Stop> {
        let frame = self.frames.get_mut(&size).expect("a question came first");
        self.decider.confirm(ground, &mut frame.context, &[frame.master.as_slice(), formulas].concat())
    }

    pub fn allows_roughly(&mut self, ground: &mut Ground, size: Size, formulas: &[Term]) -> Result<bool, Stop> {
        let frame = self.frames.entry(size).or_insert_with(|| Frame {
            context: Context::new(ground, size),
            switches: HashMap::new(),
            master: None,
            covered: 0,
        });
        let master = *frame.master.get_or_insert_with(|| switch(&mut ground.logic));
        for &id in self.assumed[frame.covered..].iter().filter(|&&id| self.cubes[id].slots <= size.slots()) {
            let on = frame.switch(ground, size, id, &self.cubes[id]);
            frame.context.require(ground, master, on);
        }
        frame.covered = self.assumed.len();
        self.decider.solve_roughly(ground, &mut frame.context, &[&[master], formulas].concat())
    }

    /// After `allows` said yes, the model.
    pub fn valuation(&mut self, ground: &mut Ground, size: Size, terms: &[Term]) -> Result<Valuation, Stop> {
        let frame = self.frames.get_mut(&size).expect("a question came first");
        self.decider.valuation(ground, &mut frame.context, terms)
    }

    /// After `allows` said yes, some of the `spare` lemmas that make it say no, if there are any.
    pub fn needed(
        &mut self,
        ground: &mut Ground,
        size: Size,
        formulas: &[Term],
        spare: &[LemmaId],
    ) -> Result<Option<Vec<LemmaId>>, Stop> {
        let frame = self.frames.get_mut(&size).expect("a question came first");
        let switches = Vec::from_iter(spare.iter().map(|&id| frame.switch(ground, size, id, &self.cubes[id])));
        let assumptions = [frame.master.as_slice(), formulas, &switches].concat();
        if self.decider.solve(ground, &mut frame.context, &assumptions)? {
            return Ok(None);
        }
        let core = self.decider.core(ground, &mut frame.context, &switches)?;
        Ok(Some(spare.iter().zip(switches).filter(|(_, on)| core.contains(on)).map(|(&id, _)| id).collect()))
    }
}

//! States that satisfy the lemmas and step into a cube, and what a guess about them may be made of.

use super::cube::Cube;
use super::decide::Valuation;
use super::guess::{Candidate, MOST_CANDIDATES};
use super::preimage::Way;
use super::search::Search;
use crate::Stop;
use crate::logic::{Sort, Term};

pub struct Predecessor {
    /// All of its states take the way.
    pub cube: Cube,
    /// Literals that hold of the state that the solver found. Of two guesses of equal cost, the earlier wins.
    pub candidates: Vec<Candidate>,
}

impl Search<'_> {
    pub fn predecessor(&mut self, way: &Way, observant: bool) -> Result<Option<Predecessor>, Stop> {
        if !self.frames.allows_roughly(&mut self.ground, way.size, &way.formulas)? {
            return Ok(None);
        }
        let (mut cube, _) = self.read_cube(way, false)?;
        let (parts, mut observed) = (self.ground.logic.subterms(cube.literals.iter().copied()), Vec::new());
        // Z3 is needed only if numbers have a part in it.
        if parts.into_iter().any(|part| part == Term::FALSE || self.ground.is_arithmetic(part)) {
            if !self.frames.confirm(&mut self.ground, way.size, &way.formulas)? {
                return Ok(None);
            }
            let model;
            (cube, model) = self.read_cube(way, observant)?;
            if observant {
                observed = self.order_of_numbers(&cube, &model);
            }
        }
        // A derived comparison of numbers tends to be the reason, and its parts the symptoms.
        let derived = self.ground.consequences(&cube.literals);
        let (first, last): (Vec<_>, Vec<_>) = derived.iter().partition(|&&literal| self.ground.is_arithmetic(literal));
        let room = MOST_CANDIDATES.saturating_sub(cube.literals.len());
        let implied = first.iter().take(room).chain(&cube.literals).chain(&last);
        let mut candidates = Vec::from_iter(implied.map(|&literal| Candidate::new(&self.ground, literal, true)));
        observed.retain(|&literal| candidates.iter().all(|known| known.literal != literal));
        candidates.extend(observed.into_iter().map(|literal| Candidate::new(&self.ground, literal, false)));
        candidates.truncate(MOST_CANDIDATES);
        if self.style.shuffle {
            self.samples.rng.shuffle(&mut candidates);
        }
        Ok(Some(Predecessor { cube, candidates }))
    }

    /// The states like the solver's model. That model covers all cells if `whole` is set.
    fn read_cube(&mut self, way: &Way, whole: bool) -> Result<(Cube, Valuation), Stop> {
        let (ground, slots, mut terms) = (&mut self.ground, way.size.slots(), way.formulas.clone());
        if whole || self.style.existential {
            terms.extend(ground.cells(slots).iter().chain(&ground.slots[..slots]));
        }
        let model = self.frames.valuation(ground, way.size, &terms)?;
        let (own, others) = ground.implicant(&way.formulas, &model);
        let mut cube = Cube { slots, literals: (0..slots).map(|slot| ground.presence(slot)).chain(own).collect() };
        // A claim about the other processes is the last resort.
        if self.style.existential && !others.is_empty() && self.samples.hit(ground, &cube, &[]).is_some() {
            for claim in others {
                let fails = |&slot: &usize| {
                    ground.claim_about(claim, slot, way.size).is_some_and(|it| !model.holds(&ground.logic, it))
                };
                let exempt = (0..slots).filter(fails).fold(0, |mask, slot| mask | 1 << slot);
                cube.literals.extend(ground.claim_about_all(claim, exempt));
            }
        }
        Ok((cube, model))
    }

    /// How the numbers compare in the model, with each other and with 0, first those that the cube mentions.
    fn order_of_numbers(&mut self, cube: &Cube, model: &Valuation) -> Vec<Term> {
        let (mut cells, logic) = (self.ground.cells(cube.slots), &mut self.ground.logic);
        let mentioned = logic.subterms(cube.literals.iter().copied());
        cells.retain(|&cell| matches!(logic.sort(cell), Sort::Int | Sort::Real));
        cells.extend([logic.int(0), logic.real(0.into())]);
        let mut pairs =
            Vec::from_iter(cells.iter().enumerate().flat_map(|(at, &b)| cells[..at].iter().map(move |&a| [a, b])));
        pairs.retain(|&[a, b]| logic.sort(a) == logic.sort(b));
        pairs.sort_by_key(|pair| {
            pair.iter().filter(|&&cell| !logic[cell].is_value() && mentioned.binary_search(&cell).is_err()).count()
        });
        let compare = |[a, b]: [Term; 2]| match model.value(logic, a).cmp(&model.value(logic, b)) {
            std::cmp::Ordering::Less => logic.less(a, b),
            std::cmp::Ordering::Equal => logic.equal(a, b),
            std::cmp::Ordering::Greater => logic.less(b, a),
        };
        pairs.into_iter().take(MOST_CANDIDATES).map(compare).collect()
    }
}

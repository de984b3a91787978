//! Widening a cube to one of few literals that no sample is in.

use super::cube::Cube;
use super::ground::{Ground, members};
use super::samples::Samples;
use crate::logic::Term;

/// A set of the candidate literals, as bits.
type Choice = u64;

pub const MOST_CANDIDATES: usize = Choice::BITS as usize;
const LITERAL_COST: u32 = 2;
const SLOT_COST: u32 = 3;
/// Past this many sets, a guess from which no one literal can be dropped is good enough.
const MOST_TRIED: usize = 30_000;

#[derive(Clone, Copy)]
pub struct Candidate {
    pub literal: Term,
    cost: u32,
}

impl Candidate {
    /// A literal costs more if it is true of only some of the states to exclude, or if it says by how much two
    /// numbers differ: of such literals there are endlessly many.
    pub fn new(ground: &Ground, literal: Term, is_implied: bool) -> Candidate {
        Candidate { literal, cost: LITERAL_COST + u32::from(!is_implied) + 2 * u32::from(ground.has_offset(literal)) }
    }
}

struct Guesser<'a, 'p> {
    ground: &'a mut Ground<'p>,
    samples: &'a mut Samples,
    candidates: &'a [Candidate],
    masks: Vec<u16>,
    /// For some samples, the candidates that they falsify. A guess needs one from each.
    falsified: Vec<Choice>,
    tried: usize,
}

/// The cheapest cube made of `candidates`, whose conjunction no sample satisfies.
pub fn guess(ground: &mut Ground, samples: &mut Samples, candidates: &[Candidate]) -> Option<Cube> {
    let masks = candidates.iter().map(|candidate| ground.mask(candidate.literal)).collect();
    let all = Choice::MAX.checked_shr(Choice::BITS.checked_sub(candidates.len() as u32)?)?;
    let mut guesser = Guesser { ground, samples, candidates, masks, falsified: Vec::new(), tried: 0 };
    if !guesser.is_unseen(all) {
        return None;
    }
    let cheapest = (LITERAL_COST..=guesser.cost(all)).find_map(|budget| guesser.extend(0, all, budget));
    let choice = cheapest.unwrap_or_else(|| {
        members(all)
            .fold(all, |kept, at| Some(kept & !(1 << at)).filter(|&fewer| guesser.is_unseen(fewer)).unwrap_or(kept))
    });
    let (mut literals, slots) = (guesser.literals(choice), guesser.slots(choice));
    for at in (0..literals.len()).rev() {
        weaken(ground, samples, &mut literals, at, slots);
    }
    Some(Cube::of(ground, &literals))
}

/// Replaces a comparison of numbers by the weakest one that lets no sample into the cube.
fn weaken(ground: &mut Ground, samples: &mut Samples, literals: &mut [Term], at: usize, slots: u16) {
    let literal = literals[at];
    let Some(comparison) = ground.comparison(literal).filter(|_| ground.is_arithmetic(literal)) else { return };
    for weaker in comparison.weakenings() {
        literals[at] = ground.literal(&weaker);
        if samples.find(ground, literals, slots, &[]).is_none() {
            return;
        }
    }
    literals[at] = literal;
}

impl Guesser<'_, '_> {
    fn literals(&self, choice: Choice) -> Vec<Term> {
        members(choice).map(|at| self.candidates[at].literal).collect()
    }

    fn slots(&self, choice: Choice) -> u16 {
        members(choice).fold(0, |mask, at| mask | self.masks[at])
    }

    fn cost(&self, choice: Choice) -> u32 {
        members(choice).map(|at| self.candidates[at].cost).sum::<u32>() + SLOT_COST * self.slots(choice).count_ones()
    }

    fn is_unseen(&mut self, choice: Choice) -> bool {
        let (literals, slots) = (self.literals(choice), self.slots(choice));
        let Some(hit) = self.samples.find(self.ground, &literals, slots, &[]) else { return true };
        let fails = |&at: &usize| {
            self.masks[at] & !slots != 0 || !self.samples.holds(self.ground, self.candidates[at].literal, &hit)
        };
        let falsified = (0..self.candidates.len()).filter(fails).fold(0, |set, at| set | 1 << at);
        self.falsified.push(falsified);
        false
    }

    /// Adds some of `allowed` to `choice`, so that no sample is in it and it costs at most `budget`.
    fn extend(&mut self, choice: Choice, mut allowed: Choice, budget: u32) -> Option<Choice> {
        self.tried += 1;
        if self.cost(choice) > budget || self.tried > MOST_TRIED {
            return None;
        }
        let unmet = self.falsified.iter().filter(|&&set| set & choice == 0).map(|set| set & allowed);
        let options = match unmet.min_by_key(|set| set.count_ones()) {
            Some(options) => options,
            None if self.is_unseen(choice) => return Some(choice),
            None => self.falsified.last()? & allowed,
        };
        members(options).find_map(|at| {
            allowed &= !(1 << at);
            self.extend(choice | 1 << at, allowed, budget)
        })
    }
}

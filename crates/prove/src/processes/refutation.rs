//! Turning what a solver says is reachable into samples, which refute the guesses that denied it.

use super::cube::Cube;
use super::decide::{Context, switch};
use super::ground::{MOST_SLOTS, Size, Slots};
use super::instance::State;
use super::preimage::Way;
use super::samples::Hit;
use super::search::{Job, Search};
use super::table::Origin;
use crate::Stop;

/// The steps of random walks around a new sample.
const SPREAD: usize = 200;

impl Search<'_> {
    /// If an initial state lies in the cube, tries to make it a sample, and says whether that worked.
    pub fn sample_initial(&mut self, cube: &Cube) -> Result<Option<bool>, Stop> {
        let protocol = self.ground.protocol;
        let most = (cube.slots + protocol.init_witnesses).min(protocol.cap).min(MOST_SLOTS);
        for slots in self.style.fixed.map_or(cube.slots..=most, |fixed| fixed..=fixed) {
            let (size, ground) = (Size::Exactly(slots), &mut self.ground);
            let (context, on) = self.initial.entry(slots).or_insert_with(|| {
                let (mut context, on) = (Context::new(ground, size), switch(&mut ground.logic));
                let init = ground.ground(protocol.init, size);
                context.require(ground, on, init);
                (context, on)
            });
            let identity = Slots::from_iter(0..slots as u8);
            let formulas = Vec::from_iter(cube.at(ground, &identity, size).chain([*on]));
            if !self.frames.decider.solve(ground, context, &formulas)? {
                continue;
            }
            let cells = ground.cells(slots);
            let model = self.frames.decider.valuation(ground, context, &[&cells, &ground.slots[..slots]].concat())?;
            let table = self.samples.open(ground, slots, &self.control)?;
            let Some(states) = table.instance.read(ground, &model, &[cells]) else { return Ok(Some(false)) };
            let row = table.push(&states[0], Origin::Initial);
            self.samples.spread(slots, row, SPREAD / 2);
            return Ok(Some(self.samples.hit(&mut self.ground, cube, &[]).is_some()));
        }
        Ok(None)
    }

    /// Takes the way from a sample, to gain one in the job's cube. Returns whether there is news for `sweep`.
    pub fn follow(&mut self, job: Job, way: &Way, hit: &Hit) -> bool {
        if self.has_news() || self.step(job, way, hit) {
            return true;
        } else if self.style.existential || hit.size == way.size.slots() {
            return false;
        }
        // A universal guard fails for a process that the cube does not mention.
        let mut kept = hit.images[..way.size.slots()].to_vec();
        kept.sort_unstable();
        let Some(state) = self.samples.restrict(&self.ground, hit, &kept) else { return false };
        let images = hit.images.iter().map(|image| kept.partition_point(|other| other < image) as u8).collect();
        let row = self.samples.table(kept.len()).push(&state, Origin::Abstract);
        matches!(job, Job::Claim(_)) || self.step(job, way, &Hit { size: kept.len(), row, images })
    }

    fn step(&mut self, job: Job, way: &Way, hit: &Hit) -> bool {
        let Job::Lemma(id) = job else { return false };
        let inside = Vec::from_iter(self.frames.cubes[id].at(&mut self.ground, &hit.images, Size::Exactly(hit.size)));
        let (inside, table) = (self.ground.logic.and(inside), self.samples.table(hit.size));
        let (inside, state) = (table.instance.compile(&self.ground, inside), table.state(hit.row));
        let arguments = Slots::from_iter(way.arguments.iter().map(|&slot| hit.images[slot as usize]));
        let mut rules = table.instance.rules.iter();
        let mut found = None;
        if let Some(rule) = rules.find(|rule| rule.transition == way.transition && rule.arguments == arguments)
            && rule.guard.holds(&state)
        {
            table.instance.successors(rule, &state, &mut State::new(), &mut |next| {
                if inside.holds(next) {
                    found.get_or_insert_with(|| next.to_vec());
                }
            });
        }
        let Some(next) = found else { return false };
        let row = table.push(&next, table.after(hit.row));
        self.samples.spread(hit.size, row, SPREAD);
        true
    }
}

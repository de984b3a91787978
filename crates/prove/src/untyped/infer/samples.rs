//! The finite instances of one problem, and the reachable states found in them.

use fastrand::Rng;
use hashbrown::HashSet;
use throng_model::Control;

use crate::Stop;
use crate::logic::Logic;
use crate::untyped::finite::{Instance, Runs, Universe, World, size_lists};
use crate::untyped::problem::{Duty, Rules};

/// The states that random walks visit in each instance.
const STATES: usize = 120;
const WALKS: usize = 60;
/// What a search for a run that refutes a guess may spend.
const CONFLICTS: u64 = 300;

/// Up to this size an invariant is checked before it is tried for all sizes, and refuting runs are looked for.
const USUAL_SIZE: i64 = 4;

/// The instances grow: the largest sort of each is larger than in the one before.
pub struct Samples<'a> {
    pub rules: &'a Rules,
    pub instances: Vec<Instance>,
    runs: Vec<Option<Runs>>,
    largest: i64,
    pub worlds: Vec<World>,
    pub steps: Vec<(World, World)>,
    seen: HashSet<(Vec<i64>, std::rc::Rc<[i64]>)>,
    random: Rng,
}

impl<'a> Samples<'a> {
    pub fn new(rules: &'a Rules, seed: u64) -> Samples<'a> {
        let (instances, runs, worlds, steps, seen) = Default::default();
        Samples { rules, instances, runs, largest: 0, worlds, steps, seen, random: Rng::with_seed(seed) }
    }

    /// The size of the largest sort in the instance at `place`.
    pub fn size(&self, place: usize) -> i64 {
        self.instances[place].universe().sizes.iter().map(|(_, size)| *size).max().unwrap_or(0)
    }

    /// The place of the largest instance of the usual sizes.
    pub fn usual(&self) -> usize {
        let limit = if self.rules.domains.len() > 1 { USUAL_SIZE - 1 } else { USUAL_SIZE };
        (0..self.instances.len()).rfind(|&place| self.size(place) <= limit).unwrap_or(0)
    }

    /// Adds the next instance, if there is one whose sorts have at most `limit` members.
    pub fn grow(&mut self, logic: &mut Logic, limit: i64, control: &Control) -> Result<bool, Stop> {
        while self.largest < limit {
            self.largest += 1;
            let mut lists = size_lists(self.rules.domains.len(), self.largest);
            lists.retain(|sizes| sizes.contains(&self.largest) || sizes.is_empty());
            // Without sorts, the instances differ in the window of integers.
            let slack = if self.rules.domains.is_empty() { 2 * (self.largest - 1) } else { 0 };
            for sizes in lists.iter().rev() {
                if let Some(instance) =
                    Instance::new(logic, self.rules, Universe::new(logic, self.rules, sizes, slack), control)?
                {
                    self.instances.push(instance);
                    self.runs.push(None);
                    self.walk(logic, control)?;
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    fn walk(&mut self, logic: &Logic, control: &Control) -> Result<(), Stop> {
        let (last, mut visited) = (self.instances.len() - 1, 0);
        let wanted = STATES * self.largest.min(3) as usize / 3;
        for _ in 0..WALKS {
            let length = 6 * self.size(last) as usize + 8;
            let run = self.instances[last].walk(logic, self.rules, length, &mut self.random, control)?;
            visited += run.len();
            self.add(&run);
            if run.is_empty() || visited >= wanted {
                break;
            }
        }
        Ok(())
    }

    pub fn add(&mut self, run: &[World]) {
        for (at, world) in run.iter().enumerate() {
            let sizes = world.universe.sizes.iter().map(|(_, size)| *size).chain([*world.universe.window.end()]);
            if self.seen.insert((sizes.collect(), world.cells.clone())) {
                self.worlds.push(world.clone());
            }
            self.steps.extend(run.get(at + 1).map(|next| (world.clone(), next.clone())));
        }
    }

    /// Looks briefly for a run of the instance at `place` that breaks the duty, and keeps its states.
    pub fn refute(&mut self, logic: &mut Logic, place: usize, duty: &Duty, control: &Control) -> Result<bool, Stop> {
        let Some(instance) = self.instances.get(place) else { return Ok(false) };
        let (universe, depth) = (instance.universe().clone(), 2 * self.size(place).clamp(3, 5) as usize);
        let runs = self.runs[place].get_or_insert_with(|| Runs::new(logic, self.rules, universe, depth));
        let run = runs.find(logic, duty, CONFLICTS, control)?.flatten();
        run.iter().for_each(|run| self.add(run));
        Ok(run.is_some())
    }
}

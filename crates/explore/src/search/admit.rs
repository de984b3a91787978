//! Adds the new states of a round's batches to the store.
//!
//! Each shard of the seen set has one thread to itself and meets its steps in their order, so nothing is locked, and
//! states get the numbers that a single worker would give them.

use std::iter::repeat;

use super::batch::Batch;
use super::crew::each_batch;
use super::inquiry::Inquiry;
use super::offer::Probe;
use crate::sharing::at_home;
use crate::store::{Lookup, NONE, StateId, Store, Table, by_width, fixed, prefetch, prefetch_to_write, same, shard_of};

/// How many probes ahead a slot is fetched, and then the state that it names.
const SLOT_LEAD: usize = 48;
const STATE_LEAD: usize = 16;

/// What one thread learns in a round. A new state has a provisional id: the store's length plus its index here.
#[derive(Default)]
#[repr(align(128))]
pub struct Intake {
    /// For each new state: its identity, its slot, and its step.
    identities: Vec<u64>,
    slots: Vec<usize>,
    steps: Vec<u32>,
    /// For each batch, where its new states end, and where its part of `found` ends.
    ends: Vec<usize>,
    found_ends: Vec<usize>,
    /// The id that each probe came to, if edges are wanted.
    found: Vec<StateId>,
    /// The least id that was met again.
    oldest: StateId,
    pub inquiry: Inquiry,
}

/// The part of the store that stays as it is during a round.
#[derive(Clone, Copy)]
struct Known<'a> {
    words: &'a [u64],
    width: usize,
    count: StateId,
    key_width: Option<usize>,
    wants_targets: bool,
}

fn offered(batches: &[&mut Batch], list: usize) -> usize {
    batches.iter().map(|batch| batch.probes[list].len()).sum()
}

impl Intake {
    #[inline]
    fn take(&mut self, tables: &mut [Table], known: Known, batches: &[&mut Batch], list: usize) {
        self.identities.clear();
        self.slots.clear();
        self.steps.clear();
        self.ends.clear();
        self.found_ends.clear();
        self.found.clear();
        self.oldest = NONE;
        let offered = offered(batches, list);
        tables.iter_mut().for_each(|table| table.reserve(offered));
        let answers = std::mem::take(&mut self.inquiry.answers);
        let mut later_answers = answers.get(self.inquiry.used..).unwrap_or_default();
        for (index, batch) in batches.iter().enumerate() {
            let following = batches.get(index + 1).map_or(&[][..], |next| &next.probes[list]);
            let probes = &batch.probes[list];
            let archived = later_answers.split_off(..probes.len()).unwrap_or_default();
            by_width!(known.width, self.look_up(tables, known, (batch, list), following, archived));
            self.ends.push(self.steps.len());
            self.found_ends.push(self.found.len());
        }
        (self.inquiry.answers, self.inquiry.used) = (answers, self.inquiry.used + offered);
    }

    #[inline]
    fn look_up<const W: usize>(
        &mut self,
        tables: &mut [Table],
        known: Known,
        (batch, list): (&Batch, usize),
        following: &[Probe],
        archived: &[StateId],
    ) {
        let (probes, copies) = (&batch.probes[list][..], batch.copies.get(list));
        let (width, shards) = (if W == 0 { known.width } else { W }, tables.len());
        let fetch_slot = |tables: &[Table], probe: &Probe| tables[shard_of(probe.hash, shards)].prefetch(probe.hash);
        let is_far = !tables[0].is_cached();
        let ahead = |index: usize| probes.get(index).or_else(|| following.get(index - probes.len()));
        if is_far {
            probes.iter().take(SLOT_LEAD).for_each(|probe| fetch_slot(tables, probe));
        }
        for (index, &Probe { hash, step }) in probes.iter().enumerate() {
            if is_far {
                ahead(index + SLOT_LEAD).into_iter().for_each(|later| fetch_slot(tables, later));
                if let Some(soon) = ahead(index + STATE_LEAD) {
                    prefetch(known.words, tables[shard_of(soon.hash, shards)].guess(soon.hash) as usize * width);
                }
            }
            prefetch(probes, index + 3 * SLOT_LEAD);
            let identity = fixed::<W>(match copies {
                Some(copies) => {
                    prefetch(copies, (index + SLOT_LEAD) * width);
                    &copies[index * width..]
                }
                None => batch.identity(step as usize, known.key_width),
            });
            let table = &mut tables[shard_of(hash, shards)];
            let is_it = |id: StateId| match id.checked_sub(known.count) {
                None => same(identity, &known.words[id as usize * width..][..width]),
                Some(new) => same(identity, &self.identities[new as usize * width..][..width]),
            };
            let on_disk = archived.get(index).filter(|&&id| id != NONE);
            let id = match on_disk.map_or_else(|| table.find(hash, is_it), |&id| Lookup::Found(id)) {
                Lookup::Found(id) => id,
                Lookup::Vacant(slot) => {
                    let id = known.count + self.steps.len() as StateId;
                    table.fill(slot, hash, id);
                    self.identities.extend_from_slice(identity);
                    self.slots.push(slot);
                    self.steps.push(step);
                    id
                }
            };
            self.oldest = self.oldest.min(id);
            if known.wants_targets {
                self.found.push(id);
            }
        }
    }

    fn steps_of(&self, batch: usize) -> &[u32] {
        &self.steps[batch.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[batch]]
    }

    /// Replaces provisional ids by the real ones.
    fn renumber(&mut self, table: &mut Table, batches: &[&mut Batch], known: StateId) {
        let mut ids = Vec::with_capacity(self.steps.len());
        for (index, batch) in batches.iter().enumerate() {
            ids.extend(self.steps_of(index).iter().map(|&step| batch.targets[step as usize]));
        }
        table.renumber(&self.slots, &ids);
        self.found.iter_mut().for_each(|id| *id = id.checked_sub(known).map_or(*id, |new| ids[new as usize]));
    }
}

/// The room in the store for one batch's new states.
struct Room<'a> {
    states: &'a mut [u64],
    keys: &'a mut [u64],
    parents: &'a mut [StateId],
}

impl<'a> Room<'a> {
    #[inline]
    fn new(store: &'a mut Store, count: usize) -> Room<'a> {
        let keys = store.keys.as_mut().map_or(&mut [][..], |keys| keys.extend(count));
        Room { states: store.states.extend(count), keys, parents: store.parents.extend(count) }
    }

    fn split_off(&mut self, count: usize, width: usize, key_width: usize) -> Room<'a> {
        const ROOM: &str = "room was made for every batch";
        Room {
            states: self.states.split_off_mut(..count * width).expect(ROOM),
            keys: self.keys.split_off_mut(..count * key_width).expect(ROOM),
            parents: self.parents.split_off_mut(..count).expect(ROOM),
        }
    }

    #[inline]
    fn fill<const W: usize>(self, batch: &Batch, width: usize, key_width: Option<usize>) {
        let (width, mut group) = (if W == 0 { width } else { W }, 0);
        for (index, &step) in batch.fresh.iter().enumerate() {
            while batch.ends[group] <= step {
                group += 1;
            }
            let own_source = || batch.first_source + group as StateId;
            self.parents[index] = batch.parents.get(step as usize).copied().unwrap_or_else(own_source);
            self.states[index * width..][..width].copy_from_slice(fixed::<W>(batch.steps.state(step as usize)));
            if let Some(width) = key_width {
                self.keys[index * width..][..width].copy_from_slice(batch.identity(step as usize, key_width));
            }
        }
    }
}

/// Stores the new states, and fills in each batch's `fresh`, `first_id` and, if wanted, `targets`. Returns the least id
/// that a step reaches. The archives must have been consulted.
#[inline]
pub fn admit(store: &mut Store, intakes: &mut [Intake], batches: &mut [&mut Batch], wants_targets: bool) -> StateId {
    let (count, width, key_width) = (store.len(), store.states.width(), store.key_width());
    let identities = store.keys.as_ref().unwrap_or(&store.states);
    let known = Known { words: identities.words(), width: identities.width(), count, key_width, wants_targets };
    let intakes = &mut intakes[..batches[0].probes.len()];

    if let ([intake], [batch]) = (&mut *intakes, &mut *batches) {
        intake.take(&mut store.tables, known, std::slice::from_ref(batch), 0);
        std::mem::swap(&mut batch.fresh, &mut intake.steps);
        batch.first_id = count;
        let room = Room::new(store, batch.fresh.len());
        by_width!(width, room.fill(batch, width, key_width));
    } else {
        let sizes = store.tables.iter().enumerate().map(|(shard, table)| table.len() + offered(batches, shard));
        // All make room for as much as the fullest, so that they grow side by side and not in turn.
        let (fullest, shards) = (sizes.max().unwrap_or(0), intakes.iter_mut().zip(&mut store.tables));
        at_home(shards, |shard, (intake, table)| {
            table.reserve(fullest - table.len());
            intake.take(std::slice::from_mut(table), known, batches, shard);
        });
        place(store, intakes, batches);
        let shards = intakes.iter_mut().zip(&mut store.tables);
        at_home(shards, |_, (intake, table)| intake.renumber(table, batches, count));
    }
    if wants_targets {
        each_batch(batches, repeat(()), |index, batch, ()| gather_targets(intakes, index, batch));
    }
    intakes.iter().map(|intake| intake.oldest).min().unwrap_or(NONE)
}

/// Numbers the new states in the order of their steps, and copies them into the store.
fn place(store: &mut Store, intakes: &[Intake], batches: &mut [&mut Batch]) {
    let (mut next, width, key_width) = (store.len(), store.states.width(), store.key_width());
    let mut all = Room::new(store, intakes.iter().map(|intake| intake.steps.len()).sum());
    let mut rooms = Vec::with_capacity(batches.len());
    for (index, batch) in batches.iter_mut().enumerate() {
        let count: usize = intakes.iter().map(|intake| intake.steps_of(index).len()).sum();
        batch.first_id = next;
        next += count as StateId;
        rooms.push(all.split_off(count, width, key_width.unwrap_or(0)));
    }
    each_batch(batches, rooms, |index, batch, room| {
        prefetch_to_write(&batch.targets);
        let mut marks = vec![0u64; batch.steps.len().div_ceil(64)];
        for &step in intakes.iter().flat_map(|intake| intake.steps_of(index)) {
            marks[step as usize / 64] |= 1 << (step % 64);
        }
        batch.fresh.clear();
        batch.targets.resize(batch.steps.len(), NONE);
        for (word, mut bits) in marks.iter().copied().enumerate() {
            while bits != 0 {
                let step = word * 64 + bits.trailing_zeros() as usize;
                batch.targets[step] = batch.first_id + batch.fresh.len() as StateId;
                batch.fresh.push(step as u32);
                bits &= bits - 1;
            }
        }
        by_width!(width, room.fill(batch, width, key_width));
    });
}

fn gather_targets(intakes: &[Intake], index: usize, Batch { steps, outside, probes, targets, .. }: &mut Batch) {
    targets.resize(steps.len(), NONE);
    outside.iter().for_each(|&step| targets[step as usize] = NONE);
    for (intake, probes) in intakes.iter().zip(probes) {
        let found = &intake.found[intake.found_ends[index] - probes.len()..];
        probes.iter().zip(found).for_each(|(probe, &id)| targets[probe.step as usize] = id);
    }
}

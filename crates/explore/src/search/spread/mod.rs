//! One host's part in the search of a cluster.
//!
//! A host stores and expands the states that it owns. In each round it expands some, sends the steps to their owners, and
//! admits those that it gets, as a search on one machine admits its own. Each parcel starts with the sender's [`Status`],
//! so all hosts learn in the same round that a level is complete, that a checkpoint is due, or that the search must end.

mod ending;
mod post;

use bytemuck::{Pod, Zeroable};
use post::{Inbox, Outbox};
use throng_compile::Malformed;
use throng_model::{Control, Diagnostic, Mesh, Span, Statistics};

use super::crew::{self, Pool};
use super::{Pause, Round, Search, reduction_is_poor};
use crate::incident::{Halt, poll};
use crate::parcel::{Contents, Parcel};

pub struct Spread<'a> {
    pub mesh: &'a dyn Mesh,
    /// The caller's. It is heeded between rounds only, since a round that one host leaves half done is lost to all.
    control: &'a Control,
    outboxes: Vec<Outbox>,
    inbox: Inbox,
    /// Of all hosts, as of the last round.
    pub statistics: Statistics,
    /// A random number that all hosts drew together in the last exchange.
    pub mark: u64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Status {
    /// Each is 0 or 1, and so their sums count hosts.
    is_busy: u64,
    is_in_trouble: u64,
    wants_to_save: u64,
    wants_to_stop: u64,
    distinct: u64,
    generated: u64,
    stored: u64,
    queued: u64,
    initial: u64,
    /// The states stored for the next level.
    found: u64,
    mark: u64,
}

impl Status {
    fn plus(mut self, other: Status) -> Status {
        let (sums, more) = (std::slice::from_mut(&mut self), [other]);
        let pairs = bytemuck::cast_slice_mut::<_, u64>(sums).iter_mut().zip(bytemuck::cast_slice::<_, u64>(&more));
        pairs.for_each(|(sum, &more)| *sum = sum.saturating_add(more));
        self
    }
}

impl<'a> Spread<'a> {
    pub fn new(mesh: &'a dyn Mesh, control: &'a Control) -> Spread<'a> {
        Spread {
            mesh,
            control,
            outboxes: Vec::new(),
            inbox: Inbox::default(),
            statistics: Statistics::default(),
            mark: 0,
        }
    }
}

/// The host that owns the states with this hash.
#[inline]
pub fn owner(hash: u64, hosts: usize) -> usize {
    ((u128::from(hash) * hosts as u128) >> 64) as usize
}

/// A host that leaves early sends an empty parcel.
fn lost(mesh: &dyn Mesh, host: usize) -> Diagnostic {
    Diagnostic::error("cluster", Span::NONE, format!("lost `{}`: it has left the search", mesh.hosts()[host]))
}

/// Sends the same parcel to all hosts, and reads the one from each.
pub fn gather<T>(
    mesh: &dyn Mesh,
    parcel: &Parcel,
    mut read: impl FnMut(&mut Contents) -> Result<T, Malformed>,
) -> Result<Vec<T>, Diagnostic> {
    let parcels = mesh.exchange(vec![parcel.0.clone(); mesh.hosts().len()])?.into_iter().enumerate();
    parcels.map(|(host, mut words)| read(&mut Contents(&mut words)).map_err(|Malformed| lost(mesh, host))).collect()
}

impl<'a> Search<'a> {
    fn spread(&mut self) -> &mut Spread<'a> {
        self.spread.as_mut().expect("this is a host of a cluster")
    }

    /// Whether something is so on any host.
    pub fn anywhere(&self, is_so: bool) -> Result<bool, Halt> {
        let Some(Spread { mesh, .. }) = self.spread else { return Ok(is_so) };
        Ok(gather(mesh, Parcel::default().put(&[u8::from(is_so)]), |from| from.one::<u8>())?.contains(&1))
    }

    pub(super) fn run_spread(&mut self, mut pools: Vec<Pool>) -> Result<Pause, Halt> {
        let mut trouble = None;
        if self.space.store.level_ends.is_empty() {
            trouble = self.store_initial_states(&mut pools[0]).err();
        }
        loop {
            let level_end = self.space.store.level_ends.last().copied().unwrap_or(0);
            let is_busy = trouble.is_none() && self.ledger.counts.expanded < level_end;
            if is_busy {
                trouble = self.expand_outbound(&mut pools).err();
            }
            let stop = poll(self.spread().control).err();
            let (all, mut parcels) = self.exchange(Status {
                is_busy: is_busy.into(),
                is_in_trouble: trouble.is_some().into(),
                wants_to_save: self.saver.as_ref().is_some_and(|saver| saver.keeper.is_due()).into(),
                wants_to_stop: stop.is_some().into(),
                found: (self.space.store.len() - level_end).into(),
                ..self.status()
            })?;
            if all.is_in_trouble > 0 {
                return self.conclude(trouble);
            }
            if all.is_busy > 0 {
                trouble = self.take_in_parcels(&mut parcels, &mut pools).err();
            } else if self.space.store.orbits.is_some()
                && reduction_is_poor(all.stored - all.found, all.distinct, all.stored)
            {
                return Err(Halt::Irreducible);
            } else if all.found == 0 {
                return self.conclude(None);
            } else {
                self.begin_level(&mut pools);
            }
            if trouble.is_none() && all.wants_to_save + all.wants_to_stop > 0 {
                trouble = self.save().err();
            }
            if all.wants_to_stop > 0 {
                return self.conclude(trouble.or(stop));
            }
        }
    }

    /// Gives a checkpoint that follows no round a mark of its own.
    pub fn draw_mark(&mut self) -> Result<(), Halt> {
        if self.spread.is_some() { self.exchange(self.status()).map(drop) } else { Ok(()) }
    }

    fn status(&self) -> Status {
        let Statistics { distinct, generated, stored, queued, initial, .. } = self.own_statistics();
        Status { distinct, generated, stored, queued, initial, mark: fastrand::u64(1..1 << 47), ..Status::zeroed() }
    }

    /// Returns the sum of all hosts' statuses, and the parcels.
    fn exchange(&mut self, status: Status) -> Result<(Status, Vec<Vec<u64>>), Halt> {
        let levels = self.space.store.level_ends.len() as u64;
        let spread = self.spread.as_mut().expect("this is a host of a cluster");
        let parcel_for = |host| {
            let mut parcel = Parcel::default();
            parcel.put(&[status]);
            spread.outboxes.iter_mut().for_each(|outbox| outbox.unload(host, &mut parcel));
            parcel.0
        };
        let parcels = (0..spread.mesh.hosts().len()).map(parcel_for).collect();
        let (mut parcels, mut all) = (spread.mesh.exchange(parcels)?, Status::zeroed());
        for (host, words) in parcels.iter_mut().enumerate() {
            all = all.plus(Contents(words).one().map_err(|Malformed| lost(spread.mesh, host))?);
        }
        let Status { distinct, generated, stored, queued, initial, .. } = all;
        let depth = levels + u64::from(all.found > 0);
        spread.statistics = Statistics { distinct, generated, stored, queued, depth, initial, runs: 0 };
        spread.mark = all.mark;
        Ok((all, parcels))
    }

    /// Expands some states of the level, and leaves their steps in the outboxes.
    fn expand_outbound(&mut self, pools: &mut [Pool]) -> Result<(), Halt> {
        if self.space.machine.wants_to_adapt(self.work) {
            self.adapt()?;
        }
        let (level_ends, size) = (&self.space.store.level_ends, self.batch_size());
        let sources = self.ledger.counts.expanded..level_ends[level_ends.len() - 1];
        let round = Round::new(&self.rules, &self.space, &self.ledger);
        let mut batches = crew::expand(round, &mut self.lanes, pools, sources, size, self.work);
        self.work += batches.iter().map(|batch| batch.steps.len() as u64).sum::<u64>();
        let (usable, halt) = super::commit::first_gap(&mut batches, &mut self.lanes);
        batches.truncate(usable);

        let spread = self.spread.as_mut().expect("this is a host of a cluster");
        let bytes = self.space.budget.margin() / 2 / self.lanes.len() as u64;
        spread.outboxes.resize_with(self.lanes.len(), || Outbox::new(spread.mesh, bytes));
        spread.inbox.expect_own(spread.mesh, &self.lanes);
        post::route(round, &mut self.lanes, &mut spread.outboxes, &batches)?;
        for batch in &mut batches {
            batch.first_id = self.ledger.counts.stored;
            batch.fresh.clear();
        }
        self.settle(&mut batches, Vec::new())?;
        match halt {
            Some(Halt::Outgrown) => self.adapt(),
            halt => halt.map_or(Ok(()), Err),
        }
    }

    fn take_in_parcels(&mut self, parcels: &mut [Vec<u64>], pools: &mut [Pool]) -> Result<(), Halt> {
        let (mesh, mut inbox) = (self.spread().mesh, std::mem::take(&mut self.spread().inbox));
        let mut packets = inbox.open(mesh.index(), parcels, &mut self.lanes).map_err(|host| lost(mesh, host))?;
        loop {
            match post::unpack(Round::new(&self.rules, &self.space, &self.ledger), &mut self.lanes, pools, &mut packets)
            {
                Err(Halt::Outgrown) => self.adapt()?,
                unpacked => break unpacked?,
            }
        }
        self.spread().inbox = inbox;
        let mut batches: Vec<_> = pools.iter_mut().flat_map(Pool::used).collect();
        self.take_in(&mut batches, self.lanes.len())?;
        self.pace.restart();
        self.watch()
    }
}

//! Steps on their way from the host that made them to the host that owns their states.
//!
//! Each thread has a stream to each host, so the layouts at both ends can change at any time.

use rayon::prelude::*;
use throng_compile::{Exporter, Importer, Malformed, Worker};
use throng_model::Mesh;

use super::{Status, owner};
use crate::incident::{Halt, Place};
use crate::parcel::{Contents, Parcel};
use crate::search::STEPS_PER_BATCH;
use crate::search::batch::{Batch, Round};
use crate::search::crew::{Lane, Pool};
use crate::search::offer::Probe;
use crate::store::{NONE, StateId, by_width, fixed};

/// One thread's streams.
pub struct Outbox {
    streams: Vec<Stream>,
}

#[derive(Default)]
struct Stream {
    /// The stream to this very host needs none.
    exporter: Option<Exporter>,
    rows: Vec<u64>,
    parents: Vec<StateId>,
    /// The packet for the next parcel.
    packet: Parcel,
}

impl Outbox {
    /// `bytes` are for the tables of its streams.
    pub fn new(mesh: &dyn Mesh, bytes: u64) -> Outbox {
        let exporter = |host| (host != mesh.index()).then(|| Exporter::new(bytes / mesh.hosts().len() as u64));
        Outbox {
            streams: (0..mesh.hosts().len())
                .map(|host| Stream { exporter: exporter(host), ..Stream::default() })
                .collect(),
        }
    }

    #[inline]
    fn sort<const W: usize>(&mut self, round: Round, worker: &mut Worker, batch: &Batch) -> Result<(), Halt> {
        let mut group = 0;
        worker.set_level(round.level + 1);
        for &Probe { step, .. } in &batch.offered {
            while batch.ends[group] <= step {
                group += 1;
            }
            let (source, state) = (batch.first_source + group as StateId, fixed::<W>(batch.steps.state(step as usize)));
            let place = || Place { stored: source, then: vec![round.space.machine.decode(state)] };
            let hash = worker.scatter(state).map_err(|error| Halt::of(error.into(), place()))?;
            let host = owner(hash, self.streams.len());
            self.streams[host].rows.extend_from_slice(state);
            self.streams[host].parents.push(source);
        }
        Ok(())
    }

    fn pack(&mut self, worker: &Worker) {
        for Stream { exporter, rows, parents, packet } in &mut self.streams {
            let definitions = exporter.as_mut().map(|exporter| exporter.export(worker, rows));
            packet.put(&definitions.unwrap_or_default()).put(rows).put(parents);
            rows.clear();
            parents.clear();
        }
    }

    pub fn unload(&mut self, host: usize, parcel: &mut Parcel) {
        parcel.0.append(&mut self.streams[host].packet.0);
    }
}

/// Makes a packet for each stream.
pub fn route(round: Round, lanes: &mut [Lane], outboxes: &mut [Outbox], batches: &[&mut Batch]) -> Result<(), Halt> {
    let share = batches.len().div_ceil(lanes.len()).max(1);
    lanes.par_iter_mut().zip(outboxes).enumerate().try_for_each(|(index, (lane, outbox))| {
        for batch in batches.chunks(share).nth(index).unwrap_or_default() {
            by_width!(round.space.machine.width(), outbox.sort(round, &mut lane.worker, batch))?;
        }
        outbox.pack(&lane.worker);
        Ok(())
    })
}

/// The reading ends of the streams: for each host, for each of its threads.
#[derive(Default)]
pub struct Inbox {
    importers: Vec<Vec<Importer>>,
}

pub struct Packet<'a> {
    host: usize,
    importer: &'a mut Importer,
    definitions: &'a [u32],
    rows: &'a mut [u64],
    parents: &'a [StateId],
}

impl Inbox {
    /// Notes the layout of the steps that this host has just sent to itself.
    pub fn expect_own(&mut self, mesh: &dyn Mesh, lanes: &[Lane]) {
        self.importers.resize_with(mesh.hosts().len(), Vec::new);
        self.importers[mesh.index()].resize_with(lanes.len(), Importer::default);
        self.importers[mesh.index()].iter_mut().for_each(|importer| importer.expect_own(&lanes[0].worker));
    }

    /// The packets in the parcels, or a host whose parcel makes no sense.
    pub fn open<'a>(
        &'a mut self,
        own: usize,
        parcels: &'a mut [Vec<u64>],
        lanes: &mut [Lane],
    ) -> Result<Vec<Packet<'a>>, usize> {
        self.importers.resize_with(parcels.len(), Vec::new);
        let mut packets = Vec::new();
        for (host, (words, importers)) in parcels.iter_mut().zip(&mut self.importers).enumerate() {
            let parts = parts(Contents(words)).map_err(|Malformed| host)?;
            importers.resize_with(importers.len().max(parts.len()), Importer::default);
            for ((definitions, rows, parents), importer) in parts.into_iter().zip(importers) {
                packets.push(Packet { host, importer, definitions, rows, parents });
            }
        }
        let share = packets.len().div_ceil(lanes.len()).max(1);
        packets.par_chunks_mut(share).zip(lanes).try_for_each(|(packets, lane)| {
            packets.iter_mut().try_for_each(|Packet { host, importer, definitions, rows, parents }| {
                let is_sound = *host == own || importer.absorb(&lane.worker, definitions, rows).is_ok();
                if is_sound && rows.len() == parents.len() * importer.width() { Ok(()) } else { Err(*host) }
            })
        })?;
        Ok(packets)
    }
}

type Parts<'a> = (&'a [u32], &'a mut [u64], &'a [StateId]);

fn parts(mut contents: Contents<'_>) -> Result<Vec<Parts<'_>>, Malformed> {
    let (_, mut parts) = (contents.one::<Status>()?, Vec::new());
    while !contents.is_empty() {
        parts.push((&*contents.array()?, contents.array()?, &*contents.array()?));
    }
    Ok(parts)
}

/// Turns the packets into batches that are ready to be admitted.
pub fn unpack(round: Round, lanes: &mut [Lane], pools: &mut [Pool], packets: &mut [Packet]) -> Result<(), Halt> {
    round.recycle(pools);
    let share = packets.len().div_ceil(lanes.len()).max(1);
    packets.par_chunks_mut(share).zip(lanes).zip(pools).try_for_each(|((packets, lane), pool)| {
        for Packet { host, importer, rows, parents, .. } in packets {
            for (rows, parents) in rows.chunks(STEPS_PER_BATCH * importer.width()).zip(parents.chunks(STEPS_PER_BATCH))
            {
                let batch = pool.next(round);
                batch.reset(NONE, round.space.machine.width());
                batch.origin = *host as u16;
                batch.parents.extend_from_slice(parents);
                let translated = importer.translate(&lane.worker, rows, batch.steps.blanks(parents.len()));
                translated.map_err(|stop| Halt::of(stop, Place::NOWHERE))?;
                batch.prepare_arrivals(round, lane)?;
            }
        }
        Ok(())
    })
}

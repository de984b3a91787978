//! Writes what a search has added since its last checkpoint, as frames of the log.

use std::io;
use std::ops::Range;

use throng_compile::{Exporter, Worker};
use throng_model::Progress;

use super::{Ledger, Search, Space};
use crate::checkpoint::{Keeper, Writer};
use crate::incident::{Cause, Halt};
use crate::parcel::Parcel;
use crate::plan::Plan;
use crate::store::{Graph, NONE, Rows, StateId};

const WORDS_PER_FRAME: usize = 1 << 16;
const STREAM_BYTES: u64 = 8 << 20;

/// What a frame starts with.
pub mod frame {
    pub const STATES: u32 = 0;
    pub const LEVELS: u32 = 1;
    pub const STEPS: u32 = 2;
    pub const PICTURE: u32 = 3;
    pub const VIOLATION: u32 = 4;
}

pub struct Saver<'a> {
    pub keeper: &'a mut Keeper,
    pub(super) exporter: Exporter,
    pub(super) saved: Marks,
}

/// How many of each kind the log holds.
#[derive(Default)]
pub(super) struct Marks {
    states: usize,
    levels: usize,
    sources: usize,
    edges: usize,
    violations: usize,
}

impl Marks {
    /// What is stored past the ledger's counts belongs to a round that was cut short.
    pub fn of(space: &Space, ledger: &Ledger) -> Marks {
        Marks {
            states: ledger.counts.stored as usize,
            levels: space.store.level_ends.len(),
            sources: ledger.counts.expanded as usize,
            edges: ledger.edges.as_ref().map_or(0, Vec::len),
            violations: ledger.violations.len(),
        }
    }
}

impl<'a> Saver<'a> {
    pub fn new(keeper: &'a mut Keeper) -> Saver<'a> {
        keeper.start_anew();
        Saver { keeper, exporter: Exporter::new(STREAM_BYTES), saved: Marks::default() }
    }
}

fn blocks(all: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    all.clone().step_by(size + 1).map(move |start| start..all.end.min(start + size + 1))
}

fn started(kind: u32) -> Parcel {
    let mut parcel = Parcel::default();
    parcel.put(&[kind]);
    parcel
}

impl Search<'_> {
    /// Writes a checkpoint, if the search has a place for them. Until all initial states are there, it is an empty one.
    pub fn save(&mut self) -> Result<(), Halt> {
        let mark = self.spread.as_ref().map_or(0, |spread| spread.mark);
        let Some(Saver { keeper, exporter, saved }) = &mut self.saver else { return Ok(()) };
        let is_empty = self.space.store.level_ends.is_empty();
        let (marks, counts) = match is_empty {
            true => Default::default(),
            false => (Marks::of(&self.space, &self.ledger), self.ledger.counts.clone()),
        };
        (self.rules.control.progress)(Progress::Saving);
        let (space, ledger, plan, worker) = (&self.space, &self.ledger, self.rules.plan, &self.lanes[0].worker);
        let write = |log: &mut Writer| Frames { space, worker, exporter, log }.write(ledger, plan, saved, &marks);
        if let Err(trouble) = keeper.save((mark, space.machine.reduction(), counts), write) {
            let error = trouble.about(&keeper.folder);
            self.saver = None;
            return Err(error.into());
        }
        *saved = marks;
        (self.rules.control.progress)(Progress::Search(self.statistics()));
        self.pace.restart();
        Ok(())
    }
}

struct Frames<'a> {
    space: &'a Space,
    worker: &'a Worker,
    exporter: &'a mut Exporter,
    log: &'a mut Writer,
}

impl Frames<'_> {
    fn write(&mut self, ledger: &Ledger, plan: &Plan, from: &Marks, to: &Marks) -> io::Result<()> {
        let store = &self.space.store;
        for ids in blocks(from.states..to.states, WORDS_PER_FRAME / store.states.width()) {
            let origins = store.origins.as_ref().map_or(&[][..], |origins| &origins[ids.clone()]);
            let mut parcel = started(frame::STATES);
            self.put_rows(parcel.put(&store.parents[ids.clone()]).put(origins), &store.states, ids);
            self.append(&parcel)?;
        }
        if to.levels > from.levels {
            self.append(started(frame::LEVELS).put(&store.level_ends[from.levels..to.levels]))?;
        }
        if let Some(graph) = &self.space.graph {
            self.write_steps(graph, from.sources as StateId..to.sources as StateId)?;
        }
        for block in blocks(from.edges..to.edges, WORDS_PER_FRAME) {
            let edges = ledger.edges.iter().flat_map(|edges| &edges[block.clone()]);
            let triples = edges.map(|edge| [edge.from as u32, edge.to as u32, edge.action.map_or(NONE, |id| id.0)]);
            self.append(started(frame::PICTURE).put(&triples.collect::<Vec<_>>()))?;
        }
        for incident in &ledger.violations[from.violations..to.violations] {
            let [property, scope] = match incident.cause {
                Cause::Check(check, _) => plan.checks[check].name(),
                _ => [NONE; 2],
            };
            let mut parcel = started(frame::VIOLATION);
            parcel.put(&[property, scope, incident.place.stored]).put_states(self.worker, &incident.place.then);
            self.append(&parcel)?;
        }
        Ok(())
    }

    fn write_steps(&mut self, graph: &Graph, mut sources: Range<StateId>) -> io::Result<()> {
        let most_edges = WORDS_PER_FRAME / graph.arrivals.as_ref().map_or(1, Rows::width);
        while !sources.is_empty() {
            let (first, mut counts, mut moves) = (graph.edges(sources.start).start, Vec::new(), Vec::new());
            let mut edges = first..first;
            while edges.len() + counts.len() <= most_edges
                && let Some(source) = sources.next()
            {
                counts.push(graph.edges(source).len() as u32);
                moves.push(u8::from(graph.moves(source)));
                edges.end = graph.edges(source).end;
            }
            let mut parcel = started(frame::STEPS);
            parcel.put(&counts).put(&moves).put(&graph.targets()[edges.clone()]);
            graph.arrivals.iter().for_each(|arrivals| self.put_rows(&mut parcel, arrivals, edges.clone()));
            self.append(&parcel)?;
        }
        Ok(())
    }

    fn put_rows(&mut self, parcel: &mut Parcel, rows: &Rows, range: Range<usize>) {
        let mut words = rows.words()[range.start * rows.width()..range.end * rows.width()].to_vec();
        parcel.put(&self.exporter.export(self.worker, &mut words)).put(&words);
    }

    fn append(&mut self, parcel: &Parcel) -> io::Result<()> {
        self.space.release();
        self.log.append(parcel)
    }
}

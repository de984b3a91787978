//! Fills an empty search from the log of a checkpoint.

use std::path::Path;

use throng_compile::{Importer, Malformed, Stop};
use throng_model::{ActionId, GraphEdge, Progress};

use super::saving::{Marks, frame};
use super::{STEPS_PER_STATE, Search};
use crate::checkpoint::{Reader, Snapshot, Trouble};
use crate::incident::{Cause, Halt, Incident, Place, poll};
use crate::parcel::Contents;
use crate::store::{Edges, NONE, StateId};

enum Setback {
    Malformed,
    Halt(Halt),
}

impl From<Malformed> for Setback {
    fn from(_: Malformed) -> Setback {
        Setback::Malformed
    }
}

impl From<Halt> for Setback {
    fn from(halt: Halt) -> Setback {
        Setback::Halt(halt)
    }
}

fn require(is_sound: bool) -> Result<(), Malformed> {
    is_sound.then_some(()).ok_or(Malformed)
}

impl Search<'_> {
    /// With `is_own`, later checkpoints add to the same log.
    pub fn resume(&mut self, folder: &Path, snapshot: Snapshot, is_own: bool) -> Result<(), Halt> {
        // Until the search is whole again, it has nothing to save.
        let saver = self.saver.take();
        (self.rules.control.progress)(Progress::Activity("reading the checkpoint".into()));
        if snapshot.log.bytes > 0 {
            self.load(folder, &snapshot)?;
        }
        self.saver = saver;
        self.spread.iter_mut().for_each(|spread| spread.mark = snapshot.mark);
        let Some(saver) = self.saver.as_mut().filter(|_| is_own) else { return self.save() };
        saver.saved = Marks::of(&self.space, &self.ledger);
        Ok(saver.keeper.go_on_from(snapshot).map_err(|trouble| trouble.about(folder))?)
    }

    fn load(&mut self, folder: &Path, snapshot: &Snapshot) -> Result<(), Halt> {
        let damaged = || Trouble::Damaged(snapshot.log.name()).about(folder);
        if snapshot.reduction != self.space.machine.reduction() {
            return Err(Trouble::Foreign("the symmetry".into()).about(folder).into());
        }
        let mut reader = Reader::open(folder, snapshot.log).map_err(|trouble| trouble.about(folder))?;
        let mut importer = Importer::default();
        self.ledger.edges.take_if(|_| !snapshot.counts.has_edges);
        while let Some(mut words) = reader.next().map_err(|trouble| trouble.about(folder))? {
            match self.load_frame(&mut importer, &mut Contents(&mut words)) {
                Err(Setback::Malformed) => return Err(damaged().into()),
                Err(Setback::Halt(halt)) => return Err(halt),
                Ok(()) => poll(self.rules.control)?,
            }
            self.space.measure(false);
            if !self.space.fits(0) {
                self.space.spill_arrays()?;
            }
        }
        let (store, counts) = (&self.space.store, &snapshot.counts);
        let is_whole = store.len() == counts.stored
            && counts.expanded <= counts.stored
            && store.level_ends.last().is_some_and(|&end| counts.expanded <= end && end <= counts.stored)
            && self.space.graph.as_ref().is_none_or(|graph| graph.expanded() == counts.expanded)
            && counts.coverage.len() == self.ledger.counts.coverage.len()
            && counts.discoveries.len() == self.ledger.counts.discoveries.len();
        require(is_whole).map_err(|Malformed| damaged())?;
        self.space.reindex(&mut self.lanes)?;
        self.ledger.counts = counts.clone();
        Ok(())
    }

    fn load_frame(&mut self, importer: &mut Importer, contents: &mut Contents) -> Result<(), Setback> {
        match contents.one()? {
            frame::STATES => {
                let (parents, origins) = (contents.array::<StateId>()?, contents.array::<u16>()?);
                let states = self.load_rows(importer, contents, parents.len())?;
                let store = &mut self.space.store;
                require(origins.len() == store.origins.as_ref().map_or(0, |_| parents.len()))?;
                store.states.extend(parents.len()).copy_from_slice(&states);
                store.parents.extend(parents.len()).copy_from_slice(parents);
                store.origins.iter_mut().for_each(|all| all.extend(origins.len()).copy_from_slice(origins));
            }
            frame::LEVELS => self.space.store.level_ends.extend_from_slice(contents.array()?),
            frame::STEPS => self.load_steps(importer, contents)?,
            frame::PICTURE => {
                let edges = contents.array::<[u32; 3]>()?.iter().map(|&[from, to, action]| GraphEdge {
                    from: from as usize,
                    to: to as usize,
                    action: (action != NONE).then_some(ActionId(action)),
                });
                self.ledger.edges.iter_mut().zip([edges]).for_each(|(all, edges)| all.extend(edges));
            }
            frame::VIOLATION => {
                let [property, scope, stored] = contents.one()?;
                let check = self.rules.plan.checks.iter().position(|check| check.name() == [property, scope]);
                require(check.is_some() || property == NONE)?;
                let cause = check.map_or(Cause::Deadlock, |check| Cause::Check(check, None));
                let then = contents.states(&self.lanes[0].worker)?;
                self.rules.retire(&cause);
                self.ledger.violations.push(Incident { place: Place { stored, then }, cause });
            }
            _ => return Err(Setback::Malformed),
        }
        Ok(())
    }

    fn load_steps(&mut self, importer: &mut Importer, contents: &mut Contents) -> Result<(), Setback> {
        let (counts, moves, targets) = (contents.array::<u32>()?, contents.array::<u8>()?, contents.array::<u32>()?);
        require(counts.iter().map(|&count| count as usize).sum::<usize>() == targets.len())?;
        require(counts.len() == moves.len())?;
        let has_arrivals = self.space.arrivals().is_some();
        let arrivals = if has_arrivals { self.load_rows(importer, contents, targets.len())? } else { Vec::new() };
        let edges = Edges { counts: counts.to_vec(), moves: moves.to_vec(), targets: targets.to_vec(), arrivals };
        self.space.graph.as_mut().ok_or(Malformed)?.append(&edges);
        Ok(())
    }

    /// The next `count` rows, in a layout that is widened until they fit.
    fn load_rows(&mut self, importer: &mut Importer, from: &mut Contents, count: usize) -> Result<Vec<u64>, Setback> {
        let (definitions, rows) = (from.array()?, from.array()?);
        importer.absorb(&self.lanes[0].worker, definitions, rows)?;
        require(rows.len() == count * importer.width())?;
        self.work += count as u64 * STEPS_PER_STATE;
        loop {
            let width = self.space.machine.width();
            let mut states = vec![0; count * width];
            match importer.translate(&self.lanes[0].worker, rows, states.chunks_mut(width)) {
                Ok(()) if !self.space.machine.wants_to_adapt(self.work) => return Ok(states),
                Ok(()) | Err(Stop::Outgrown) => self.space.repack(&mut self.lanes)?,
                Err(stop) => return Err(Halt::of(stop, Place::NOWHERE).into()),
            }
        }
    }
}

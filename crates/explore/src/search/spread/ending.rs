//! How the hosts come to one answer: each tells how its part has ended, and together they trace the incidents.

use serde::{Deserialize, Serialize};
use throng_eval::{Error, Fault};
use throng_model::{Diagnostic, Span, State, Unfinished};

use super::{Status, gather};
use crate::incident::{Cause, Halt, Incident, Place};
use crate::parcel::Parcel;
use crate::search::{Counts, Pause, Search};
use crate::store::NONE;

/// The graver ones come first.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Ending {
    Irreducible,
    /// The last of the host's findings, which has so many states.
    Incident(u64),
    Failed(String),
    OutOfMemory,
    OutOfTime,
    Interrupted,
    Complete,
}

#[derive(Serialize, Deserialize)]
struct Finding {
    length: u64,
    check: Option<usize>,
    /// Its place, its message, and whether it is an assertion.
    error: Option<([u32; 3], String, bool)>,
}

#[derive(Serialize, Deserialize)]
struct Report {
    ending: Ending,
    findings: Vec<Finding>,
    counts: Counts,
}

impl Finding {
    fn cause(&self) -> Cause {
        let error = self.error.clone().map(|([file, start, end], message, assertion)| Error {
            assertion,
            ..Fault::new(message).at(Span { file, start, end })
        });
        match self.check {
            Some(check) => Cause::Check(check, error),
            None => error.map_or(Cause::Deadlock, Cause::Error),
        }
    }
}

impl Search<'_> {
    /// Gives every host the same counts, violations and result. `own` is what has stopped this one.
    pub(super) fn conclude(&mut self, own: Option<Halt>) -> Result<Pause, Halt> {
        let (mesh, mut incidents) = (self.spread().mesh, std::mem::take(&mut self.ledger.violations));
        let found = self.space.store.len() - self.space.store.level_ends.last().copied().unwrap_or(0);
        self.exchange(Status { found: found.into(), ..self.status() })?;
        let ending = match &own {
            None => Ending::Complete,
            Some(Halt::Outgrown) => unreachable!("a host adapts, and goes on"),
            Some(Halt::Irreducible) => Ending::Irreducible,
            Some(Halt::Failed(error)) => Ending::Failed(error.message.clone()),
            Some(Halt::Incident(incident)) => {
                incidents.push((**incident).clone());
                Ending::Incident(self.finding(incident).length)
            }
            Some(Halt::Unfinished(reason)) => match &**reason {
                Unfinished::OutOfMemory => Ending::OutOfMemory,
                Unfinished::OutOfTime => Ending::OutOfTime,
                Unfinished::Interrupted => Ending::Interrupted,
                Unfinished::OutOfMethod(reason) => Ending::Failed(reason.message.clone()),
            },
        };
        let findings = incidents.iter().map(|incident| self.finding(incident)).collect();
        let report = Report { ending, findings, counts: self.ledger.counts.clone() };
        let mut reports: Vec<Report> = gather(mesh, Parcel::default().put_json(&report), |from| from.json())?;
        let others = reports.iter().enumerate().filter(|&(host, _)| host != mesh.index());
        others.for_each(|(_, report)| self.ledger.counts.include(&report.counts));

        let (ending, first) =
            reports.iter().map(|report| report.ending.clone()).zip(0..).min().expect("there is a host");
        let trace = |search: &mut Self, host: usize, index: usize, finding: &Finding| {
            let own = incidents.get(index).filter(|_| host == mesh.index());
            let then = search.trace(host, own.map(|incident| incident.place.clone()))?;
            let cause = own.map_or_else(|| finding.cause(), |incident| incident.cause.clone());
            Ok::<_, Halt>(Incident { place: Place { stored: NONE, then }, cause })
        };
        let fatal = reports.iter_mut().map(|one| one.findings.pop_if(|_| matches!(one.ending, Ending::Incident(_))));
        let fatal = fatal.collect::<Vec<_>>().swap_remove(first);
        for (host, index) in shortest_of_each_kind(&reports) {
            let incident = trace(self, host, index, &reports[host].findings[index])?;
            self.ledger.violations.push(incident);
        }
        if let Some(finding) = fatal {
            return Err(Halt::Incident(trace(self, first, reports[first].findings.len(), &finding)?.into()));
        }
        Err(match ending {
            Ending::Complete => return Ok(Pause::Finished),
            Ending::Irreducible => Halt::Irreducible,
            Ending::Incident(_) => super::lost(mesh, first).into(),
            Ending::Failed(message) => own.filter(|_| first == mesh.index()).unwrap_or_else(|| {
                Diagnostic::error("cluster", Span::NONE, format!("`{}` has failed: {message}", mesh.hosts()[first]))
                    .into()
            }),
            Ending::OutOfMemory => Unfinished::OutOfMemory.into(),
            Ending::OutOfTime => Unfinished::OutOfTime.into(),
            Ending::Interrupted => Unfinished::Interrupted.into(),
        })
    }

    fn finding(&self, Incident { place, cause }: &Incident) -> Finding {
        let (check, error) = match cause {
            Cause::Check(check, error) => (Some(*check), error.as_ref()),
            Cause::Deadlock => (None, None),
            Cause::Error(error) => (None, Some(error)),
        };
        let error = error.map(|Error { diagnostic, assertion }| {
            let Span { file, start, end } = diagnostic.span;
            ([file, start, end], diagnostic.message.clone(), *assertion)
        });
        let stored = if place.stored == NONE { 0 } else { self.space.store.level(place.stored) };
        Finding { length: stored + place.then.len() as u64, check, error }
    }

    /// The run to a place, which only `host` gives. The host of each state tells the others, and names that of its parent.
    fn trace(&mut self, mut host: usize, place: Option<Place>) -> Result<Vec<State>, Halt> {
        let (mesh, store, worker) = (self.spread().mesh, &self.space.store, &self.lanes[0].worker);
        let Place { stored: mut id, mut then } = place.unwrap_or(Place::NOWHERE);
        let mut run = Vec::new();
        loop {
            let (mut states, mut next) = (std::mem::take(&mut then), [host as u32, NONE]);
            if host == mesh.index() && id != NONE {
                states.push(self.space.decode(id));
                next = [
                    store.origins.as_ref().map_or(0, |origins| origins[id as usize].into()),
                    store.parents[id as usize],
                ];
                self.space.release();
            }
            let mut parcel = Parcel::default();
            parcel.put(&next).put_states(worker, &states);
            let told = gather(mesh, &parcel, |from| Ok((from.one::<[u32; 2]>()?, from.states(worker)?)))?;
            let ([next_host, next_id], states) = told.into_iter().nth(host).ok_or_else(|| super::lost(mesh, 0))?;
            run.extend(states);
            if next_id == NONE {
                run.reverse();
                return Ok(run);
            }
            (host, id) = (next_host as usize, next_id);
        }
    }
}

/// For each check, and for deadlock, the host with the shortest finding, and its place in that host's list.
fn shortest_of_each_kind(reports: &[Report]) -> Vec<(usize, usize)> {
    let numbered = reports.iter().enumerate().flat_map(|(host, report)| {
        report
            .findings
            .iter()
            .enumerate()
            .map(move |(index, one)| (one.length, one.check.unwrap_or(usize::MAX), host, index))
    });
    let (mut all, mut kinds): (Vec<_>, _) = (numbered.collect(), hashbrown::HashSet::new());
    all.sort_unstable();
    all.into_iter().filter(|one| kinds.insert(one.1)).map(|(_, _, host, index)| (host, index)).collect()
}

//! Cutting a proof down to the lemmas that it needs.

use hashbrown::HashMap;

use super::frames::LemmaId;
use super::preimage::Way;
use super::search::{Claim, Search};
use crate::Stop;

/// The ways into each lemma's cube; under `None`, into the claims.
type Ways = HashMap<Option<LemmaId>, Vec<Way>>;

impl Search<'_> {
    /// After a proof, a subset of its lemmas that proves the claims too. All of them stay assumed.
    pub fn minimise(&mut self, claims: &[Claim]) -> Result<Vec<LemmaId>, Stop> {
        let (all, limit) = (self.frames.assumed().to_vec(), self.effort() * 3 / 2 + 2000);
        let into_claims = claims.iter().filter_map(|claim| self.ways_into(claim)).flatten().collect();
        let mut ways = Ways::from([(None, into_claims)]);
        // A lemma that a later one subsumes may never have been looked at, and must not be relied on.
        let spare = Vec::from_iter(all.iter().copied().filter(|&id| !self.is_subsumed(id)));
        let mut needed = self.close(&spare, &mut ways)?;
        for at in (0..needed.len()).rev() {
            if self.effort() > limit {
                break;
            }
            let (lemma, reason) = needed.remove(at);
            self.frames.assume_only(&self.ground, needed.iter().map(|&(id, _)| id).collect());
            let jobs = [None].into_iter().chain(needed.iter().map(|&(id, _)| Some(id)));
            let first = (reason.0.is_none() || needed.iter().any(|&(id, _)| Some(id) == reason.0))
                .then(|| &ways[&reason.0][reason.1]);
            for way in first.into_iter().chain(jobs.flat_map(|job| &ways[&job])) {
                if self.frames.allows(&mut self.ground, way.size, &way.formulas)? {
                    needed.insert(at, (lemma, reason));
                    break;
                }
            }
        }
        self.frames.assume_only(&self.ground, all);
        Ok(needed.into_iter().map(|(id, _)| id).collect())
    }

    /// The lemmas that the claims rest on, each with the way that first needed it.
    #[allow(clippy::type_complexity)]
    fn close(&mut self, all: &[LemmaId], ways: &mut Ways) -> Result<Vec<(LemmaId, (Option<LemmaId>, usize))>, Stop> {
        self.frames.assume_only(&self.ground, Vec::new());
        let (mut needed, mut spare, mut job) = (Vec::new(), all.to_vec(), None);
        for done in 0.. {
            for (at, way) in ways[&job].iter().enumerate() {
                if self.frames.allows(&mut self.ground, way.size, &way.formulas)? {
                    let more =
                        self.frames.needed(&mut self.ground, way.size, &way.formulas, &spare)?.unwrap_or_default();
                    spare.retain(|id| !more.contains(id));
                    more.iter().for_each(|&id| self.frames.assume(id));
                    needed.extend(more.into_iter().map(|id| (id, (job, at))));
                }
            }
            let Some(&(next, _)) = needed.get(done) else { break };
            job = Some(next);
            ways.insert(job, self.preimages.of_cube(&mut self.ground, &self.frames.cubes[next]).unwrap_or_default());
        }
        Ok(needed)
    }
}

//! The cheapest set of columns in which one row differs from each of many others.
//!
//! Rows are the truth values of atoms. The negation of the one row, cut down to such a set, is a clause that is false
//! of it and true of all the others.

use hashbrown::HashSet;

/// Search nodes for one row, after which the best set so far is taken.
const NODES: u32 = 3000;

pub fn has(row: &[u64], column: usize) -> bool {
    row[column / 64] >> (column % 64) & 1 == 1
}

pub fn flip(row: &mut [u64], column: usize) {
    row[column / 64] ^= 1 << (column % 64);
}

pub fn columns(row: &[u64]) -> impl Iterator<Item = usize> {
    row.iter().enumerate().flat_map(|(at, &word)| {
        let rests = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
        rests.take_while(|&rest| rest != 0).map(move |rest| at * 64 + rest.trailing_zeros() as usize)
    })
}

fn meet(a: &[u64], b: &[u64]) -> bool {
    a.iter().zip(b).any(|(a, b)| a & b != 0)
}

/// Distinct rows of equal width.
#[derive(Clone)]
pub struct Rows {
    width: usize,
    words: Vec<u64>,
    known: HashSet<Box<[u64]>>,
}

impl Rows {
    pub fn new(columns: usize) -> Rows {
        Rows { width: columns.div_ceil(64).max(1), words: Vec::new(), known: HashSet::new() }
    }

    pub fn blank(&self) -> Vec<u64> {
        vec![0; self.width]
    }

    pub fn insert(&mut self, row: &[u64]) {
        if !self.known.contains(row) {
            self.known.insert(row.into());
            self.words.extend(row);
        }
    }

    /// Whether every row differs from `target` in one of the `chosen` columns.
    pub fn separated(&self, target: &[u64], chosen: &[u64]) -> bool {
        self.agreeing(target, chosen).next().is_none()
    }

    fn agreeing<'a>(&'a self, target: &'a [u64], chosen: &'a [u64]) -> impl Iterator<Item = &'a [u64]> {
        let agrees =
            move |row: &&[u64]| row.iter().zip(target).zip(chosen).all(|((a, b), chosen)| (a ^ b) & chosen == 0);
        self.words.chunks_exact(self.width).filter(agrees)
    }

    /// A cheap set of `allowed` columns that separates `target`, with its cost, which is below `bound`.
    pub fn separate(&self, target: &[u64], allowed: &[u64], costs: &[u32], bound: u32) -> Option<(Vec<usize>, u32)> {
        if bound == 0 || self.known.contains(target) {
            return None;
        }
        let cheapest = columns(allowed).map(|column| costs[column]).min().unwrap_or(1);
        let mut search =
            Search { rows: self, target, allowed, costs, cheapest, hard: Vec::new(), best: None, bound, nodes: NODES };
        search.extend(&mut self.blank(), &mut allowed.to_vec(), 0);
        search.best.map(|chosen| (columns(&chosen).collect(), search.bound))
    }
}

/// Branch and bound on the few rows that earlier candidates missed.
struct Search<'a> {
    rows: &'a Rows,
    target: &'a [u64],
    allowed: &'a [u64],
    costs: &'a [u32],
    cheapest: u32,
    /// For each such row, the allowed columns in which it differs from the target.
    hard: Vec<u64>,
    best: Option<Vec<u64>>,
    bound: u32,
    nodes: u32,
}

impl Search<'_> {
    fn extend(&mut self, chosen: &mut [u64], open: &mut [u64], cost: u32) {
        let Some(branches) = self.branches(chosen, open, cost) else {
            (self.best, self.bound) = (Some(chosen.to_vec()), cost);
            return;
        };
        let mut tried = 0;
        for &column in &branches {
            if self.nodes == 0 {
                break;
            }
            tried += 1;
            flip(open, column);
            if cost + self.costs[column] < self.bound {
                self.nodes -= 1;
                flip(chosen, column);
                self.extend(chosen, open, cost + self.costs[column]);
                flip(chosen, column);
            }
        }
        branches[..tried].iter().for_each(|&column| flip(open, column));
    }

    /// The columns of which one must still be chosen, most promising first; `None` if `chosen` separates.
    fn branches(&mut self, chosen: &[u64], open: &[u64], cost: u32) -> Option<Vec<usize>> {
        let width = self.rows.width;
        if self.hard.chunks_exact(width).all(|row| meet(row, chosen)) {
            let (target, allowed) = (self.target, self.allowed);
            let difference = |row: &'_ [u64], at: usize| (row[at] ^ target[at]) & allowed[at];
            let distance = |row: &&[u64]| (0..width).map(|at| difference(row, at).count_ones()).sum::<u32>();
            let nearest = self.rows.agreeing(target, chosen).min_by_key(distance)?;
            self.hard.extend((0..width).map(|at| difference(nearest, at)));
        }
        let mut missed: Vec<&[u64]> = self.hard.chunks_exact(width).filter(|row| !meet(row, chosen)).collect();
        missed.sort_by_cached_key(|row| row.iter().zip(open).map(|(a, b)| (a & b).count_ones()).sum::<u32>());

        // Rows with no open column in common each need a column of their own.
        let (mut used, mut least) = (self.rows.blank(), cost);
        for row in &missed {
            if !meet(row, &used) {
                used.iter_mut().zip(row.iter().zip(open)).for_each(|(used, (a, b))| *used |= a & b);
                least += self.cheapest;
            }
        }
        if least >= self.bound {
            return Some(Vec::new());
        }
        let mut options: Vec<u64> = missed[0].iter().zip(open).map(|(a, b)| a & b).collect();
        if cost + 2 * self.cheapest >= self.bound {
            missed.iter().for_each(|row| options.iter_mut().zip(*row).for_each(|(option, word)| *option &= word));
        }
        let mut branches: Vec<usize> = columns(&options).collect();
        branches.sort_by_cached_key(|&column| {
            let hits = missed.iter().filter(|row| has(row, column)).count() as u32;
            std::cmp::Reverse(hits * 64 / self.costs[column])
        });
        Some(branches)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_cheapest_separating_columns() {
        let mut rows = Rows::new(4);
        [0b0011, 0b0101, 0b1001].iter().for_each(|&row| rows.insert(&[row]));
        assert_eq!(rows.separate(&[0], &[0b1111], &[4, 4, 4, 4], 99), Some((vec![0], 4)));
        assert_eq!(rows.separate(&[0], &[0b1110], &[4, 4, 4, 4], 99), Some((vec![1, 2, 3], 12)));
        assert_eq!(rows.separate(&[0], &[0b1110], &[4, 4, 4, 4], 12), None);
        assert_eq!(rows.separate(&[0b0101], &[0b1111], &[4, 4, 4, 4], 99), None);
    }
}

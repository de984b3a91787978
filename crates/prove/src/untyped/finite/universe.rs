//! The values of each sort in one finite instance, and where a state keeps each symbol.

use std::ops::RangeInclusive;

use crate::logic::{Logic, Node, Sort, Symbol, tuples};
use crate::untyped::problem::{Rules, terms_of};

/// A constant of the model widens the window of integers by at most this much.
const WIDEST: i64 = 40;
/// The room that a counter has above the parameters.
pub const HEADROOM: i64 = 2;

/// Values are numbers: Booleans 0 and 1, members of a sort from 0.
#[derive(Debug)]
pub struct Universe {
    pub sizes: Vec<(Sort, i64)>,
    pub window: RangeInclusive<i64>,
    /// The rigid symbols and those of the state, in the order of a world's cells.
    pub symbols: Vec<Symbol>,
    offsets: Vec<Option<usize>>,
}

impl Universe {
    /// `sizes` belong to the rules' domains, in order. `slack` widens the window.
    pub fn new(logic: &Logic, rules: &Rules, sizes: &[i64], slack: i64) -> Universe {
        let steps = rules.init.iter().chain(rules.steps.iter()).flat_map(terms_of);
        let terms = logic.subterms(steps.chain(rules.axioms.iter().copied()));
        let factors =
            terms.iter().filter_map(|&it| if let Node::Multiply([by, _]) = logic[it] { Some(by) } else { None });
        let factors = Vec::from_iter(factors);
        let constants = terms.iter().filter(|term| !factors.contains(term)).filter_map(|&term| match logic[term] {
            Node::Int(value) => Some(value.saturating_abs()),
            _ => None,
        });
        let tables_on_integers = rules.state.iter().any(|&symbol| logic[symbol].arguments.contains(&Sort::Int));
        let constant = constants.max().unwrap_or(0).min(if tables_on_integers { 2 } else { WIDEST });
        let size = sizes.iter().copied().max().unwrap_or(0);
        let window = -1 - slack..=(size + 1).max(constant + 1) + HEADROOM + slack;

        let sizes = rules.domains.iter().map(|domain| domain.sort).zip(sizes.iter().copied()).collect();
        let symbols = [&rules.rigid[..], &rules.state].concat();
        let mut offsets = vec![None; symbols.iter().map(|symbol| symbol.index() + 1).max().unwrap_or(0)];
        let mut universe = Universe { sizes, window, symbols, offsets: Vec::new() };
        let mut offset = 0;
        for &symbol in &universe.symbols {
            offsets[symbol.index()] = Some(offset);
            offset += universe.cells(logic, symbol);
        }
        universe.offsets = offsets;
        universe
    }

    pub fn values(&self, logic: &Logic, sort: Sort) -> RangeInclusive<i64> {
        match sort {
            Sort::Bool => 0..=1,
            Sort::Int | Sort::Real => self.window.clone(),
            Sort::Enum(id) => 0..=logic[id].members.len() as i64 - 1,
            Sort::Free(_) => 0..=self.sizes.iter().find(|(known, _)| *known == sort).map_or(0, |(_, size)| size - 1),
        }
    }

    /// All the tuples of values of these sorts; the last varies fastest.
    pub fn points(&self, logic: &Logic, sorts: impl IntoIterator<Item = Sort>) -> Vec<Vec<i64>> {
        tuples(&Vec::from_iter(sorts.into_iter().map(|sort| self.values(logic, sort).collect())))
    }

    pub fn cells(&self, logic: &Logic, symbol: Symbol) -> usize {
        logic[symbol].arguments.iter().map(|&sort| self.values(logic, sort).count()).product()
    }

    pub fn offset(&self, symbol: Symbol) -> Option<usize> {
        *self.offsets.get(symbol.index())?
    }

    /// The place of a tuple among the `points`; `None` if it leaves the window.
    pub fn place(&self, logic: &Logic, sorts: &[Sort], point: impl IntoIterator<Item = i64>) -> Option<usize> {
        sorts.iter().zip(point).try_fold(0, |place, (&sort, value)| {
            let values = self.values(logic, sort);
            let (low, count) = (*values.start(), values.end() - values.start() + 1);
            values.contains(&value).then(|| place * count as usize + (value - low) as usize)
        })
    }
}

/// The ways to give `sorts` sorts a size up to `largest`, the smallest sums first.
pub fn size_lists(sorts: usize, largest: i64) -> Vec<Vec<i64>> {
    // With many sorts, only the first few vary by themselves.
    let mut lists = tuples(&vec![Vec::from_iter(1..=largest); sorts.min(4)]);
    lists.iter_mut().for_each(|list| list.resize(sorts, list.last().copied().unwrap_or(1)));
    lists.sort_by_key(|list| list.iter().sum::<i64>());
    lists
}

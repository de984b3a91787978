//! Clauses over a few variables, and the cheapest one that is true of all samples and false of a given state.

use std::ops::Range;

use hashbrown::HashSet;
use throng_model::Control;

use super::atoms::{Atom, PLAIN};
use super::hitting::{Rows, flip, has};
use crate::Stop;
use crate::logic::{Logic, Sort, Term, Var, tuples};
use crate::untyped::finite::{Evaluator, World};
use crate::untyped::terms::fresh_vars;

/// The costs below which a clause is looked for, in turn. Short clauses are the common case.
const BOUNDS: [u32; 4] = [2 * PLAIN + 3, 4 * PLAIN + 2, 6 * PLAIN + 3, 9 * PLAIN + 2];
/// What a clause pays for having the most variables.
const LAST_VARIABLE: u32 = 2;
const OF_ONE_SORT: usize = 4;
const INTEGERS: usize = 2;

#[derive(Clone)]
pub struct Language {
    pub atoms: Vec<Atom>,
    pub tables: Vec<Table>,
}

/// The atoms on one list of variables, and the truth values that the samples give them.
#[derive(Clone)]
pub struct Table {
    pub vars: Vec<Var>,
    groups: Vec<Group>,
    pub formulas: Vec<Term>,
    pub costs: Vec<u32>,
    pub surcharge: u32,
    rows: Rows,
}

/// One atom on some of a table's variables. Each of its columns implies the next.
#[derive(Clone)]
struct Group {
    atom: usize,
    places: Vec<usize>,
    columns: Range<usize>,
}

impl Language {
    pub fn new(logic: &mut Logic, atoms: Vec<Atom>, variables: usize) -> Language {
        // A sort that only equality speaks of needs no variable.
        let telling = atoms.iter().filter(|atom| !logic.symbols_in([atom.term]).is_empty());
        let mut sorts = Vec::from_iter(telling.flat_map(|atom| &atom.vars).map(|&var| logic.var_sort(var)));
        sorts.sort_unstable();
        sorts.dedup();
        let limit = |sort| if sort == Sort::Int { INTEGERS } else { OF_ONE_SORT };
        let (most, mut tables) = (variables.min(sorts.iter().map(|&sort| limit(sort)).sum()), Vec::new());
        for count in most.saturating_sub(1)..=most {
            let mut lists = tuples(&vec![sorts.clone(); count]);
            lists.retain(|list| list.is_sorted() && list.chunk_by(|a, b| a == b).all(|run| run.len() <= limit(run[0])));
            let surcharge = if count == most { LAST_VARIABLE } else { 0 };
            tables.extend(lists.into_iter().map(|sorts| Table::new(logic, &atoms, sorts, surcharge)));
        }
        Language { atoms, tables }
    }

    /// The value of each atom at each tuple.
    pub fn observe(&self, logic: &Logic, world: &World) -> Vec<Vec<i64>> {
        let mut evaluator = Evaluator::new(logic, world);
        let values = |atom: &Atom| {
            let mut values = Vec::new();
            evaluator.for_all(&atom.vars, &mut |evaluator| {
                values.push(evaluator.value(atom.term));
                true
            });
            values
        };
        self.atoms.iter().map(values).collect()
    }

    pub fn add(&mut self, logic: &Logic, world: &World) {
        let observed = self.observe(logic, world);
        for table in &mut self.tables {
            for row in table.rows_of(logic, &self.atoms, world, &observed, false) {
                table.rows.insert(&row);
            }
        }
    }

    /// A closed formula that holds in all the worlds added so far, but not in this one.
    pub fn separate(&self, logic: &mut Logic, world: &World, control: &Control) -> Result<Option<Term>, Stop> {
        let (observed, mut targets) = (self.observe(logic, world), Vec::new());
        for table in &self.tables {
            let mut rows = table.rows_of(logic, &self.atoms, world, &observed, true);
            rows.sort_unstable();
            rows.dedup();
            targets.extend(rows.into_iter().map(|row| (table, table.weakest(&row), row)));
        }
        let mut best = None;
        for mut bound in BOUNDS {
            for (table, allowed, row) in &targets {
                Stop::poll(control)?;
                if let Some((columns, cost)) =
                    table.rows.separate(row, allowed, &table.costs, bound.saturating_sub(table.surcharge))
                {
                    (best, bound) = (Some((table, row, columns)), cost + table.surcharge);
                }
            }
            if let Some((table, row, columns)) = best {
                return Ok(Some(table.clause(logic, row, columns)));
            }
        }
        Ok(None)
    }
}

impl Table {
    fn new(logic: &mut Logic, atoms: &[Atom], sorts: Vec<Sort>, surcharge: u32) -> Table {
        let vars = fresh_vars(logic, sorts.iter().copied());
        let (mut groups, mut formulas, mut costs, mut seen) = (Vec::new(), Vec::new(), Vec::new(), HashSet::new());
        for (at, atom) in atoms.iter().enumerate() {
            let fitting =
                |&var: &Var| Vec::from_iter((0..vars.len()).filter(|&place| sorts[place] == logic.var_sort(var)));
            for places in tuples(&Vec::from_iter(atom.vars.iter().map(fitting))) {
                let values = Vec::from_iter(places.iter().map(|&place| logic.var(vars[place])));
                let term = logic.substitute(atom.term, &atom.vars, &values);
                let term = if atom.bounds.is_some() { crate::untyped::terms::sum(logic, &[(1, term)]) } else { term };
                if logic[term].is_value() || !seen.insert(term) {
                    continue;
                }
                let start = formulas.len();
                match atom.bounds.clone() {
                    None => formulas.push(term),
                    Some(bounds) => formulas.extend(bounds.map(|bound| {
                        let bound = logic.int(bound);
                        logic.less_equal(term, bound)
                    })),
                }
                costs.resize(formulas.len(), atom.cost);
                groups.push(Group { atom: at, places, columns: start..formulas.len() });
            }
        }
        Table { vars, groups, rows: Rows::new(formulas.len()), formulas, costs, surcharge }
    }

    /// One row for each tuple of values; if `ascending`, only for those that are sorted within each sort.
    pub fn rows_of(
        &self,
        logic: &Logic,
        atoms: &[Atom],
        world: &World,
        observed: &[Vec<i64>],
        ascending: bool,
    ) -> Vec<Vec<u64>> {
        let sorts = Vec::from_iter(self.vars.iter().map(|&var| logic.var_sort(var)));
        let sizes = Vec::from_iter(sorts.iter().map(|&sort| world.universe.values(logic, sort).count()));
        let mut points = tuples(&Vec::from_iter(sizes.iter().map(|&size| Vec::from_iter(0..size))));
        points.retain(|point| {
            !ascending || (1..point.len()).all(|at| sorts[at - 1] != sorts[at] || point[at - 1] <= point[at])
        });
        let mut rows = vec![self.rows.blank(); points.len()];
        for group in &self.groups {
            let (values, least) =
                (&observed[group.atom], atoms[group.atom].bounds.as_ref().map(|bounds| *bounds.start()));
            for (row, point) in rows.iter_mut().zip(&points) {
                let value = values[group.places.iter().fold(0, |index, &place| index * sizes[place] + point[place])];
                let false_ones = least.map_or(1 - value, |least| value.saturating_sub(least).max(0));
                for column in group.columns.start.saturating_add(false_ones as usize)..group.columns.end {
                    flip(row, column);
                }
            }
        }
        rows
    }

    /// Of each group, the columns that give the weakest literals that are false in the row.
    fn weakest(&self, row: &[u64]) -> Vec<u64> {
        let mut allowed = self.rows.blank();
        for Group { columns, .. } in &self.groups {
            let first_true = columns.clone().find(|&column| has(row, column)).unwrap_or(columns.end);
            let nearest = first_true.saturating_sub(1).max(columns.start)..(first_true + 1).min(columns.end);
            nearest.for_each(|column| flip(&mut allowed, column));
        }
        allowed
    }

    /// The clause of these columns, with each bound as tight as the samples allow.
    fn clause(&self, logic: &mut Logic, row: &[u64], mut columns: Vec<usize>) -> Term {
        let mut chosen = self.rows.blank();
        columns.iter().for_each(|&column| flip(&mut chosen, column));
        for column in &mut columns {
            let Some(group) = self.groups.iter().find(|group| group.columns.contains(column)) else { continue };
            loop {
                let tighter = if has(row, *column) { *column + 1 } else { column.wrapping_sub(1) };
                if !group.columns.contains(&tighter) {
                    break;
                }
                let mut tried = chosen.clone();
                [*column, tighter].into_iter().for_each(|column| flip(&mut tried, column));
                if !self.rows.separated(row, &tried) {
                    break;
                }
                (chosen, *column) = (tried, tighter);
            }
        }
        let literal =
            |&column: &usize| if has(row, column) { logic.not(self.formulas[column]) } else { self.formulas[column] };
        let literals = Vec::from_iter(columns.iter().map(literal));
        let clause = logic.or(literals);
        logic.forall(&self.vars, clause)
    }
}

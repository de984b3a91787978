//! Adds the labels that an algorithm lacks, where the translator would.

use hashbrown::HashSet;

use super::Budget;
use super::algorithm::{AfterCall, Algorithm, Kind, Statement, labels};

pub const ROOT: &str = "Lbl_";

type Variables<'a> = HashSet<&'a str>;

struct Labeller<'a, 'b> {
    taken: HashSet<String>,
    /// The number of the last label that was added.
    last: usize,
    procedure: &'a str,
    procedure_variables: Variables<'a>,
    budget: &'b mut Budget,
}

/// Whether it added any.
pub fn add(algorithm: &mut Algorithm, budget: &mut Budget) -> Option<bool> {
    let Algorithm { main, procedures, processes, .. } = algorithm;
    let routines = processes.iter().chain(&*procedures).chain([&*main]);
    let variables = procedures.iter().flat_map(|procedure| procedure.parameters.iter().chain(&procedure.variables));
    let mut labeller = Labeller {
        taken: routines.flat_map(|routine| labels(&routine.body)).map(String::from).collect(),
        last: 0,
        procedure: "",
        procedure_variables: variables.map(|variable| variable.name).collect(),
        budget,
    };
    for process in processes {
        labeller.block(&mut process.body, true, &mut Variables::new())?;
    }
    for procedure in procedures {
        labeller.procedure = procedure.head.name;
        labeller.block(&mut procedure.body, true, &mut Variables::new())?;
    }
    labeller.block(&mut main.body, true, &mut Variables::new())?;
    Some(labeller.last > 0)
}

impl<'a> Labeller<'a, '_> {
    fn label(&mut self, statement: &mut Statement) {
        while statement.label.is_none() {
            self.last += 1;
            statement.label = Some(format!("{ROOT}{}", self.last)).filter(|label| !self.taken.contains(label));
        }
    }

    /// Whether what follows the block needs a label. `assigned` holds what the current step has assigned.
    fn block(
        &mut self,
        block: &mut [Statement<'a>],
        mut needs_label: bool,
        assigned: &mut Variables<'a>,
    ) -> Option<bool> {
        self.budget.spend(assigned.len())?;
        let (at_entry, mut has_label) = (assigned.clone(), false);
        for statement in block {
            let targets = self.targets(statement);
            self.budget.spend(targets.len())?;
            if needs_label || statement.kind == Kind::While || !targets.is_disjoint(assigned) {
                self.label(statement);
            }
            if statement.label.is_some() {
                has_label = true;
                assigned.clear();
            }
            assigned.extend(targets);
            let is_with = matches!(statement.kind, Kind::With { .. });
            let before = if is_with || statement.blocks.is_empty() { Variables::new() } else { assigned.clone() };
            if is_with {
                assigned.clear();
            }
            needs_label = matches!(statement.kind, Kind::Goto(_) | Kind::Return | Kind::Call(..));
            for inner in &mut statement.blocks {
                let mut after = before.clone();
                let is_broken = self.block(inner, false, &mut after)?;
                if statement.kind != Kind::While {
                    needs_label |= is_broken;
                    assigned.extend(after);
                }
            }
            if is_with && !at_entry.is_disjoint(assigned) {
                self.label(statement);
                has_label = true;
                assigned.clear();
            }
        }
        Some(has_label || needs_label)
    }

    fn targets(&self, statement: &Statement<'a>) -> Variables<'a> {
        let frame = || self.procedure_variables.iter().copied().chain(["stack"]).collect();
        match statement.kind {
            Kind::Assign => statement.operands.iter().step_by(3).flatten().map(|variable| variable.text).collect(),
            Kind::Return | Kind::Call(_, AfterCall::Return) => frame(),
            Kind::Call(procedure, _) if procedure == self.procedure => frame(),
            Kind::Call(..) => ["stack"].into(),
            _ => Variables::new(),
        }
    }
}

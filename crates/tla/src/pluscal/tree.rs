//! The translator's syntax tree as the text that it sums. Every space counts.

use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};

use super::Budget;
use super::algorithm::{Algorithm, Binding, Notes, Routine, Statement};
use super::names::{self, Renamed, Sort};
use super::text::{field, relation, spelled};
use super::tokens::{self, Token};

pub struct Printer<'a> {
    pub procedures: HashMap<&'a str, (usize, &'a Routine<'a>)>,
    renamed: &'a Renamed<'a>,
    /// The renamed variables, by routine and name.
    variables: HashMap<(&'a str, &'a str), [Token<'a>; 1]>,
    pub routine: &'a str,
    /// False after `while TRUE`, since what follows is not translated.
    pub is_reachable: bool,
    pub budget: &'a mut Budget,
}

pub fn print(algorithm: &Algorithm, budget: &mut Budget) -> Option<String> {
    let Algorithm { name, definitions, main, procedures, processes } = algorithm;
    let renamed = &names::renamed(algorithm, budget)?;
    let variables = renamed.iter().filter(|((sort, ..), _)| *sort > Sort::Process);
    let mut printer = Printer {
        procedures: procedures.iter().enumerate().map(|entry| (entry.1.head.name, entry)).collect(),
        renamed,
        variables: variables.map(|(&(_, routine, name), fresh)| ((routine, name), [Token::new(fresh)])).collect(),
        routine: "",
        is_reachable: true,
        budget,
    };
    let (variables, body) = (printer.bindings(&main.variables)?, printer.steps(&main.body, "Done")?);
    let procedures = procedures.iter().map(|routine| printer.procedure(routine, processes.is_empty()));
    let procedures = procedures.collect::<Option<Vec<_>>>()?;
    let processes = processes.iter().map(|routine| printer.process(routine)).collect::<Option<Vec<_>>>()?;
    let (kind, pad, last) = match processes.is_empty() {
        true => ("uni", " ", field(" body  |-> ", &body)),
        false => ("multi", "", field(" procs |-> ", &processes)),
    };
    Some(format!(
        r#"[type    {pad}|-> "{kind}process", ¶ name  |-> "{name}", ¶{},¶ defs  {pad}|-> {},¶{},¶{last}]"#,
        field(&format!(" decls {pad}|-> "), &variables),
        spelled(definitions),
        field(&format!(" prcds {pad}|-> "), &procedures),
    ))
}

impl<'a> Printer<'a> {
    pub fn name(&self, sort: Sort, routine: &'a str, name: &'a str) -> &'a str {
        self.renamed.get(&(sort, routine, name)).map_or(name, |fresh| fresh)
    }

    pub fn variable(&self, routine: &'a str, name: &'a str) -> &'a str {
        self.variables.get(&(routine, name)).map_or(name, |[fresh]| fresh.text)
    }

    pub fn first_label(&self, routine: &'a str, block: &'a [Statement]) -> Option<&'a str> {
        Some(self.name(Sort::Label, routine, block.first()?.label.as_ref()?))
    }

    pub fn expression(&mut self, routine: &'a str, tokens: &[Token<'a>]) -> Option<String> {
        let values = |name: &'a str| Some(&self.variables.get(&(routine, name))?[..]);
        Some(spelled(&tokens::substituted(tokens, &values, self.budget)?))
    }

    fn bindings(&mut self, bindings: &[Binding<'a>]) -> Option<Vec<String>> {
        let print = |binding: &Binding<'a>| {
            let (name, value) =
                (self.variable(self.routine, binding.name), self.expression(self.routine, &binding.value)?);
            Some(format!(r#"[var |-> "{name}", eqOrIn |-> {}, val |-> {value}]"#, relation(binding.is_member)))
        };
        bindings.iter().map(print).collect()
    }

    /// What the procedures in `called` lead to, and those, in the order of their declarations.
    fn reached(&mut self, called: &[&'a str]) -> Option<Vec<&'a str>> {
        let (mut waiting, mut reached) = (called.to_vec(), BTreeMap::new());
        while let Some(name) = waiting.pop() {
            self.budget.spend(name.len())?;
            let &(index, procedure) = self.procedures.get(name)?;
            if reached.insert(index, name).is_none() {
                waiting.extend(&procedure.notes.called);
            }
        }
        Some(reached.into_values().collect())
    }

    fn notes(&self, notes: &Notes<'a>, mut called: Vec<&'a str>) -> String {
        let list = |names: &[&str]| names.iter().map(|name| format!("\"{name}\"")).collect::<Vec<_>>().join(", ");
        let [minus, plus] = [&notes.minus_labels, &notes.plus_labels].map(|labels| {
            list(&Vec::from_iter(labels.iter().map(|label| self.name(Sort::Label, self.routine, label))))
        });
        let mut seen = HashSet::new();
        called.retain(|name| seen.insert(*name));
        format!("minusLabels |-> <<{minus}>>, plusLabels |-><<{plus}>>, proceduresCalled |-><<{}>>", list(&called))
    }

    fn variables_and_body(&mut self, routine: &'a Routine, end: &'a str) -> Option<String> {
        let (variables, body) = (self.bindings(&routine.variables)?, self.steps(&routine.body, end)?);
        Some(format!("{},¶{}", field(" decls  |-> ", &variables), field(" body   |-> ", &body)))
    }

    fn procedure(&mut self, routine: &'a Routine, is_sequential: bool) -> Option<String> {
        self.routine = routine.head.name;
        let called = if is_sequential { routine.notes.called.clone() } else { self.reached(&routine.notes.called)? };
        let (notes, parameters) = (self.notes(&routine.notes, called), self.bindings(&routine.parameters)?);
        let (parameters, rest) = (field(" params |-> ", &parameters), self.variables_and_body(routine, "Error")?);
        Some(format!(r#"[name   |-> "{}", ¶{notes},¶{parameters},¶{rest}]"#, self.routine))
    }

    fn process(&mut self, routine: &'a Routine) -> Option<String> {
        self.routine = routine.head.name;
        let mut called = routine.notes.called.clone();
        for name in &routine.notes.called {
            called.extend(self.reached(&[name])?);
        }
        Some(format!(
            r#"[name   |-> "{}",¶ fairness |-> "{}", {},¶ eqOrIn |-> {},¶ id     |-> {},¶{}]"#,
            self.name(Sort::Process, "", self.routine),
            routine.fairness.unwrap_or("§"),
            self.notes(&routine.notes, called),
            relation(routine.head.is_member),
            spelled(&routine.head.value),
            self.variables_and_body(routine, "Done")?,
        ))
    }
}

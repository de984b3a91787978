//! The names that the translator gives to labels, processes and local variables that clash.

use hashbrown::HashMap;

use super::Budget;
use super::algorithm::{Algorithm, Binding, labels};

/// The translator renames in this order, and may append the number.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Sort {
    Global,
    Label,
    Procedure,
    Process,
    ProcessVariable,
    ProcedureVariable,
    Parameter,
}

/// By sort, routine and name.
pub type Renamed<'a> = HashMap<(Sort, &'a str, &'a str), String>;

pub fn renamed<'a>(algorithm: &'a Algorithm, budget: &mut Budget) -> Option<Renamed<'a>> {
    let Algorithm { main, procedures, processes, .. } = algorithm;
    let mut symbols = vec![(Sort::Global, "", "pc")];
    symbols.extend(procedures.first().map(|_| (Sort::Global, "", "stack")));
    let routines = (procedures.iter().map(|routine| (routine, Sort::Procedure, Sort::ProcedureVariable)))
        .chain(processes.iter().map(|routine| (routine, Sort::Process, Sort::ProcessVariable)))
        .chain([(main, Sort::Global, Sort::Global)]);
    for (routine, sort, variable_sort) in routines {
        let owner = routine.head.name;
        let of = |sort| move |binding: &Binding<'a>| (sort, owner, binding.name);
        symbols.push((sort, "", owner));
        symbols.extend(routine.variables.iter().map(of(variable_sort)));
        symbols.extend(routine.parameters.iter().map(of(Sort::Parameter)));
        symbols.extend(labels(&routine.body).into_iter().map(|label| (Sort::Label, owner, label)));
    }
    symbols.sort_by_key(|&(sort, ..)| sort);
    let mut uses = HashMap::<String, usize>::new();
    symbols.iter().for_each(|&(.., name)| *uses.entry_ref(name).or_default() += 1);
    let mut renamed = Renamed::new();
    for symbol @ (sort, owner, name) in symbols {
        if sort == Sort::Global || uses[name] == 1 {
            continue;
        }
        let mut suffix = "_".chars().chain(owner.chars()).chain(std::iter::repeat(char::from(b'0' + sort as u8)));
        let mut fresh = name.to_string();
        while uses.contains_key(&fresh) {
            // Calls of a renamed procedure are not renamed consistently.
            budget.spend(fresh.len()).filter(|()| sort != Sort::Procedure)?;
            fresh.extend(suffix.next());
        }
        *uses.get_mut(name)? -= 1;
        uses.insert(fresh.clone(), 1);
        renamed.insert(symbol, fresh);
    }
    Some(renamed)
}

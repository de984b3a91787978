//! The built-in modules. In their texts, `Native` is the body of a definition that `primitives` replaces.

use crate::syntax::Parser;
use crate::syntax::ast::Unit;

macro_rules! modules {
    ($($name:ident)*) => { &[$((stringify!($name), include_str!(concat!("../modules/", stringify!($name), ".tla")))),*] };
}

/// The most common come first, as an unknown name is looked for in this order.
const MODULES: &[(&str, &str)] = modules! {
    Naturals Integers Sequences FiniteSets TLC Bags Reals TLCExt Randomization Json RealTime Toolbox _Possible
    Folds Functions FiniteSetsExt SequencesExt BagsExt Bitwise Combinatorics CSV DyadicRationals Relation Graphs
    UndirectedGraphs GraphViz IOUtils Statistics SVG VectorClocks Quorum HTML ShiViz
    TLAPS NaturalsInduction WellFoundedInduction FiniteSetTheorems SequenceTheorems FunctionTheorems
    SequencesExtTheorems FiniteSetsExtTheorems FoldsTheorems GraphTheorems QuorumTheorems _Flags _JsonTrace _TLCTrace
};

pub fn names() -> impl Iterator<Item = &'static str> {
    MODULES.iter().map(|&(name, _)| name)
}

pub fn text(module: &str) -> Option<&'static str> {
    MODULES.iter().find(|(name, _)| *name == module).map(|&(_, text)| text)
}

/// Whether the published text of the module cannot be evaluated, so that a copy of it still needs its natives.
pub fn is_opaque(module: &str) -> bool {
    "Naturals Integers Reals Sequences FiniteSets TLC TLCExt Json IOUtils Statistics SVG GraphViz"
        .split(' ')
        .any(|opaque| opaque == module)
}

/// The number of parameters of a built-in definition. Each starts a line.
pub fn arity(module: &str, name: &str) -> Option<usize> {
    let line = text(module)?.lines().filter(|line| !line.starts_with(' ') && line.contains(name));
    line.filter_map(|line| Some(format!("{} == 0", line.split_once("==")?.0))).find_map(|header| {
        match Parser::new(0, &header, 0).unit() {
            Ok(Some(Unit::Definition(found))) if *found.name.name == *name => Some(found.parameters.len()),
            _ => None,
        }
    })
}

/// The built-in module to extend for an unknown name.
pub fn module_defining(name: &str) -> Option<&'static str> {
    names().find(|module| !module.starts_with('_') && arity(module, name).is_some())
}

/// The identifiers that TLC meets in its own text of a module, in order, as they rank strings.
pub fn tlc_identifiers(module: &str) -> impl Iterator<Item = &'static str> {
    let mut lines = include_str!("../modules/identifiers.txt").lines();
    lines.find_map(|line| line.strip_prefix(module)?.strip_prefix(": ")).unwrap_or("").split_whitespace()
}

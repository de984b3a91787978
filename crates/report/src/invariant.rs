//! A proof's invariant as a TLA+ module.

use throng_model::{Formula, Kind, Proof};

use crate::{Report, printable};

impl Report {
    /// A module that extends the spec and defines each lemma, and `InductiveInvariant` as their conjunction. The
    /// lemmas that hold only after a premise are temporal formulas, and make up `ConditionalInvariants` instead.
    pub fn invariant_module(&self, proof: &Proof, name: &str) -> String {
        let mut module = format!("---- MODULE {name} ----\nEXTENDS {}, Integers, FiniteSets\n\n", self.model.name);
        for assumption in proof.assumptions.iter().flat_map(|text| text.lines()) {
            module += &format!("\\* Assumes: {}\n", printable(assumption));
        }
        for (name, formula) in self.formulas(proof, &proof.lemmas) {
            module += &format!("\n{name} ==\n    {}\n", formula.replace('\n', "\n    "));
        }
        let is_temporal = |lemma: &&Formula| lemma.expr.contains(&mut |part| matches!(part.kind, Kind::Temporal(..)));
        let (conditional, plain): (Vec<_>, Vec<_>) = proof.lemmas.iter().partition(is_temporal);
        module += &conjunction("InductiveInvariant", &plain);
        if !conditional.is_empty() {
            module += &conjunction("ConditionalInvariants", &conditional);
        }
        module + "====\n"
    }
}

fn conjunction(name: &str, lemmas: &[&Formula]) -> String {
    let conjuncts: String = lemmas.iter().map(|lemma| format!("\n    /\\ {}", lemma.name)).collect();
    format!("\n{name} =={}\n", if lemmas.is_empty() { " TRUE" } else { &conjuncts })
}

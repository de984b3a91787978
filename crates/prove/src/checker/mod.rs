//! The one place that decides whether a proof is right. It shares only terms and solvers with the searches.
//!
//! An obligation is a list of formulas that must have no model. To show that, the checker adds instances of the
//! quantifiers in them and refutes the result without quantifiers. It only ever adds facts that follow, so a poor
//! choice of instances can fail to confirm a proof, but cannot confirm a wrong one.

mod fairness;
mod instances;
mod obligation;
mod propositional;

use std::time::Duration;

use throng_model::{Control, Span};

pub use fairness::{Fairness, Stage, stage_obligations};
pub use obligation::{Obligation, obligations};

use self::instances::{Depth, Instances};
use self::propositional::Propositional;
use crate::logic::{Logic, Node, Sort, Term};
use crate::smt::{Answer, Printer, Solver, comment};
use crate::{Options, Stop, System};

/// What Z3 may spend on an obligation that instances did not settle.
const QUANTIFIED_LIMIT: Duration = Duration::from_secs(20);

/// Names of obligations with their SMT-LIB scripts; empty unless `Options::certificate` is set.
pub type Certificate = Vec<(String, String)>;

/// Confirms that the goals hold in every reachable state, because they are inductive together with the `lemmas`.
///
/// ```
/// use throng_prove::{Goal, System, checker, logic::Sort};
/// let mut system = System::default();
/// let flag = system.logic.state_symbol("flag", &[], Sort::Bool);
/// let formula = system.logic.apply(flag, &[]);
/// system.goals.push(Goal { name: "raised".into(), formula });
/// assert!(checker::certify(&mut system, &[], &Default::default(), &Default::default()).is_err());
/// system.init.push(formula);
/// assert!(checker::certify(&mut system, &[], &Default::default(), &Default::default()).is_ok());
/// ```
pub fn certify(
    system: &mut System,
    lemmas: &[Term],
    options: &Options,
    control: &Control,
) -> Result<Certificate, Stop> {
    let invariant: Vec<Term> = system.goals.iter().map(|goal| goal.formula).chain(lemmas.iter().copied()).collect();
    let obligations = obligations(system, &invariant, &[]);
    discharge(&mut system.logic, &obligations, options, control)
}

/// Confirms every obligation, or names the first one that could not be confirmed.
pub fn discharge(
    logic: &mut Logic,
    obligations: &[Obligation],
    options: &Options,
    control: &Control,
) -> Result<Certificate, Stop> {
    let mut checker = Checker {
        instances: Instances::default(),
        propositional: Propositional::default(),
        ground: Solver::new(Printer::ground(), options, control),
        options,
        control,
    };
    let mut certificate = Certificate::new();
    for obligation in obligations {
        let instances = checker.refute(logic, &obligation.formulas())?.ok_or_else(|| unconfirmed(obligation))?;
        if options.certificate {
            certificate.push((obligation.name.clone(), script(logic, obligation, &instances)));
        }
    }
    checker.ground.cross_examine()?;
    Ok(certificate)
}

/// Like [`discharge`], for obligations that already hold the instances that they need.
pub fn discharge_as_given(
    logic: &Logic,
    obligations: &[Obligation],
    options: &Options,
    control: &Control,
) -> Result<Certificate, Stop> {
    let (mut solver, mut certificate) = (Solver::new(Printer::ground(), options, control), Certificate::new());
    for obligation in obligations {
        solver.push();
        obligation.formulas().into_iter().for_each(|formula| solver.assert(logic, formula));
        if solver.check(logic, &[], None)? != Answer::Unsat {
            return Err(unconfirmed(obligation));
        }
        solver.pop();
        certificate.extend(options.certificate.then(|| (obligation.name.clone(), script(logic, obligation, &[]))));
    }
    solver.cross_examine()?;
    Ok(certificate)
}

fn unconfirmed(obligation: &Obligation) -> Stop {
    let reason = format!("the checker could not confirm the proof that was found, at `{}`", obligation.name);
    Stop::unknown("unconfirmed", Span::NONE, reason)
}

struct Checker<'a> {
    instances: Instances,
    propositional: Propositional,
    ground: Solver,
    options: &'a Options,
    control: &'a Control,
}

impl Checker<'_> {
    /// The instances with which the facts were refuted.
    fn refute(&mut self, logic: &mut Logic, facts: &[Term]) -> Result<Option<Vec<Term>>, Stop> {
        let mut tried: Vec<Vec<Term>> = Vec::new();
        for depth in Depth::ALL {
            let Some(instances) = self.instances.of(logic, facts, depth) else { break };
            if !tried.contains(&instances) {
                if self.refute_ground(logic, &[facts, &instances].concat())? {
                    return Ok(Some(instances));
                }
                tried.push(instances);
            }
        }
        if !facts.iter().any(|&fact| logic.has_quantifier(fact)) && !self.propositional.is_full() {
            return Ok(None);
        }
        let instances = tried.into_iter().next().unwrap_or_default();
        let mut solver = Solver::new(Printer::default(), self.options, self.control);
        facts.iter().chain(&instances).for_each(|&fact| solver.assert(logic, fact));
        if solver.check(logic, &[], Some(QUANTIFIED_LIMIT))? != Answer::Unsat {
            return Ok(None);
        }
        solver.cross_examine().map(|()| Some(instances))
    }

    fn refute_ground(&mut self, logic: &mut Logic, facts: &[Term]) -> Result<bool, Stop> {
        if self.propositional.refutes(logic, facts, self.control)? {
            return Ok(true);
        }
        let arithmetic = |&term: &Term| match logic[term] {
            Node::Add(_) | Node::Multiply(_) | Node::Divide(_) | Node::Modulo(_) => true,
            Node::Less([first, _]) => logic.sort(first) == Sort::Int,
            _ => false,
        };
        let needs_z3 = self.propositional.is_full() || logic.subterms(facts.iter().copied()).iter().any(arithmetic);
        Ok(needs_z3 && self.ground.check(logic, facts, None)? == Answer::Unsat)
    }
}

/// The obligation as a script for any SMT solver, followed by consequences of it that spare the solver a search.
pub fn script(logic: &Logic, obligation: &Obligation, instances: &[Term]) -> String {
    let mut printer = Printer::default();
    printer.text = comment(&format!("Obligation `{}`. The answer must be unsat.", obligation.name));
    printer.text += "(set-logic ALL)\n";
    for (about, formulas) in &obligation.facts {
        printer.text += &comment(about);
        formulas.iter().for_each(|&formula| printer.assert(logic, formula));
    }
    if !instances.is_empty() {
        printer.text += &comment("Instances of the quantifiers above, and fresh names for their witnesses");
        instances.iter().for_each(|&instance| printer.assert(logic, instance));
    }
    printer.text + "(check-sat)\n"
}

//! The system as Horn clauses, and their solution by Z3's Spacer.

use hashbrown::HashMap;
use throng_model::{Control, Span};

use super::question::{Argument, Question, pairs};
use crate::logic::{Logic, Sort, Term, Var};
use crate::smt::{Printer, Sexp, Solver, comment};
use crate::{Options, Stop};

const PREDICATE: &str = "reachable";
/// Inlining and slicing would leave quantifiers in the solution.
const SETTINGS: &str = "(set-option :fp.xform.slice false)\n(set-option :fp.xform.inline_linear false)\n\
                        (set-option :fp.xform.inline_eager false)\n";

/// A script, without its `check-sat`, that is satisfiable exactly if the goals hold.
pub fn clauses(question: &mut Question) -> String {
    let (now, next) = (arguments(question), [question.parameters.clone(), question.next_state()].concat());
    let (initial, known, goal) = (question.initial(), question.background(), question.goal());
    let transitions = question.system.transitions.clone();
    let steps: Vec<_> = transitions.iter().map(|one| (one.name.as_str(), question.relation(one))).collect();
    let logic = &mut question.system.logic;
    let variable = |&term: &Term| {
        let name = logic[logic.symbols_in([term])[0]].name.clone();
        let var = logic.fresh_var(&name, logic.sort(term));
        logic.var(var)
    };
    let all = [&now, &next[question.parameters.len()..]].concat();
    let names = pairs(&all, &all.iter().map(variable).collect::<Vec<_>>());

    let mut printer = Printer::default();
    printer.text += "(set-logic HORN)\n";
    let sorts: Vec<_> = now.iter().map(|&term| printer.sort(logic, logic.sort(term))).collect();
    printer.text += &format!("(declare-fun {PREDICATE} ({}) Bool)\n", sorts.join(" "));
    let mut clause = |logic: &mut Logic, about: &str, from: Option<&[Term]>, body: Term, to: Option<&[Term]>| {
        let body = logic.evaluate(body, &names);
        let used = from.into_iter().chain(to).flatten().map(|term| names[term]).chain([body]);
        let mut vars: Vec<Var> = used.flat_map(|term| logic.free_vars(term)).copied().collect();
        vars.sort_unstable();
        vars.dedup();
        let mut reaches = |state: Option<&[Term]>, otherwise: &str| match state {
            None => otherwise.to_string(),
            Some([]) => PREDICATE.into(),
            Some(state) => {
                let arguments: Vec<_> = state.iter().map(|term| printer.open_term(logic, names[term])).collect();
                format!("({PREDICATE} {})", arguments.join(" "))
            }
        };
        let (from, to) = (reaches(from, "true"), reaches(to, "false"));
        let rule = format!("(=> (and {from} {}) {to})", printer.open_term(logic, body));
        let closed = if vars.is_empty() { rule } else { format!("(forall {} {rule})", printer.binders(logic, &vars)) };
        printer.text += &format!("{}(assert {closed})\n", comment(about));
    };
    clause(logic, "The initial states", None, initial, Some(&now));
    for (name, step) in steps {
        let body = logic.and([known, step]);
        clause(logic, name, Some(&now), body, Some(&next));
    }
    let bad = logic.not(goal);
    let bad = logic.and([known, bad]);
    clause(logic, "No reachable state is bad", Some(&now), bad, None);
    printer.text
}

fn arguments(question: &Question) -> Vec<Term> {
    [question.parameters.clone(), question.state()].concat()
}

pub fn solve(question: &mut Question, options: &Options, control: &Control) -> Result<Argument, Stop> {
    let mut printer = Printer::default();
    printer.text = format!("{SETTINGS}{}", clauses(question));
    let mut solver = Solver::new(printer, options, control);
    let failed = || Stop::unknown("no-invariant", Span::NONE, "Horn solving found no invariant");
    if solver.ask("(check-sat)", None)?.as_ref().and_then(Sexp::atom) != Some("sat") {
        return Err(failed());
    }
    let model = solver.ask("(get-model)", None)?.ok_or_else(failed)?;
    let (arguments, logic) = (arguments(question), question.logic());
    let invariant = solution(logic, &model, &arguments).ok_or_else(failed)?;
    let lemmas = logic.conjuncts(invariant).to_vec();
    let lemmas = super::support::needed(question, lemmas, options, control)?;
    Ok(Argument { method: "Horn solving".into(), lemmas, ..Argument::default() })
}

fn solution(logic: &mut Logic, model: &Sexp, arguments: &[Term]) -> Option<Term> {
    let (formals, body) = model.list()?.iter().find_map(|definition| match definition.list()? {
        [_, name, formals, _, body] if name.atom() == Some(PREDICATE) => Some((formals.list()?, body)),
        _ => None,
    })?;
    let mut names = HashMap::new();
    for (formal, &argument) in formals.iter().zip(arguments) {
        names.insert(formal.list()?.first()?.atom()?.to_string(), argument);
        if let sort @ Sort::Enum(id) = logic.sort(argument) {
            let members = (0..).zip(logic.finite_values(sort)?);
            names.extend(members.map(|(number, member)| (Printer::element(logic, id, number), member)));
        }
    }
    read(logic, body, &names).filter(|&formula| logic.sort(formula) == Sort::Bool)
}

/// A term that Z3 printed; `None` if it has a quantifier or is ill-sorted.
fn read(logic: &mut Logic, text: &Sexp, names: &HashMap<String, Term>) -> Option<Term> {
    let (head, rest) = match text {
        Sexp::Atom(word) => {
            let literal = word.parse().ok().map(Term::bool).or_else(|| Some(logic.int(word.parse().ok()?)));
            return names.get(word).copied().or(literal);
        }
        Sexp::List(items) => items.split_first()?,
    };
    if let (Some("let"), [bindings, body]) = (head.atom(), rest) {
        let mut inner = names.clone();
        for binding in bindings.list()? {
            let [name, value] = binding.list()? else { return None };
            inner.insert(name.atom()?.into(), read(logic, value, names)?);
        }
        return read(logic, body, &inner);
    }
    let mut operands = rest.iter().map(|operand| read(logic, operand, names)).collect::<Option<Vec<_>>>()?;
    let operator = match head.list() {
        Some([_, is, member]) if is.atom() == Some("is") => {
            operands.push(*names.get(member.atom().or_else(|| member.list()?.first()?.atom())?)?);
            "="
        }
        _ => head.atom()?,
    };
    let sort = logic.sort(*operands.last()?);
    let is_alike = operands[usize::from(operator == "ite")..].iter().all(|&operand| logic.sort(operand) == sort);
    Some(match (operator, &operands[..], sort) {
        _ if !is_alike => return None,
        ("=", &[a, b], _) => logic.equal(a, b),
        ("ite", &[a, b, c], _) if logic.sort(a) == Sort::Bool => logic.ite(a, b, c),
        ("not", &[a], Sort::Bool) => logic.not(a),
        ("and", _, Sort::Bool) => logic.and(operands),
        ("or", _, Sort::Bool) => logic.or(operands),
        ("=>", &[a, b], Sort::Bool) => logic.implies(a, b),
        ("<", &[a, b], Sort::Int) | (">", &[b, a], Sort::Int) => logic.less(a, b),
        ("<=", &[a, b], Sort::Int) | (">=", &[b, a], Sort::Int) => logic.less_equal(a, b),
        ("+", _, Sort::Int) => logic.add(operands),
        ("-", &[a], Sort::Int) => logic.negate(a),
        ("-", &[a, b], Sort::Int) => logic.subtract(a, b),
        ("*", &[a, b], Sort::Int) => logic.multiply(a, b),
        ("div", &[a, b], Sort::Int) => logic.divide(a, b),
        ("mod", &[a, b], Sort::Int) => logic.modulo(a, b),
        _ => return None,
    })
}

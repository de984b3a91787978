//! From a model's temporal formulas to [`Ltl`]. The largest parts without a temporal operator become the atoms.

use throng_eval::{Instance, Level};
use throng_model::{Binder, Diagnostic, Expr, Kind, Op, Span, Temporal, Value};

use super::formula::{AtomId, FALSE, Ltl, TRUE};
use crate::syntax::{Application, Scoped, Subactions};

/// Deeper formulas are taken to be a recursion without end.
pub const DEEPEST: usize = 500;

pub struct Atom {
    pub expr: Expr,
    pub meaning: Meaning,
}

/// How to find an atom's truth. The numbers are predicates of the machine.
#[derive(Clone, Copy)]
pub enum Meaning {
    State(usize),
    Step {
        predicate: usize,
        on_stutter: Option<bool>,
    },
    /// `ENABLED <<Next>>_vars`, which the graph knows.
    CanChange,
    /// `<<Next>>_vars`, true of each edge.
    Changes,
}

/// A `WF` or `SF`, for explaining a loop.
pub struct FairAction {
    pub name: String,
    pub span: Span,
    pub formula: Ltl,
    pub enabled: AtomId,
    pub taken: AtomId,
    /// Whether the text shows that each of its steps is one of the next-state action.
    pub is_subaction: bool,
}

pub struct Translator<'a> {
    instance: &'a Instance,
    next: &'a Expr,
    subactions: Option<Subactions<'a>>,
    pub predicates: Vec<Expr>,
    pub atoms: Vec<Atom>,
    pub fair_actions: Vec<FairAction>,
    depth: usize,
}

impl Meaning {
    pub fn is_of_step(self) -> bool {
        matches!(self, Meaning::Step { .. } | Meaning::Changes)
    }
}

fn uncheckable(span: Span, what: &str) -> Diagnostic {
    Diagnostic::error("temporal", span, format!("cannot check {what}"))
}

impl<'a> Translator<'a> {
    pub fn new(instance: &'a Instance, next: &'a Expr) -> Self {
        let (predicates, atoms, fair_actions) = Default::default();
        Translator { instance, next, subactions: None, predicates, atoms, fair_actions, depth: 0 }
    }

    pub fn predicate(&mut self, expr: Expr) -> usize {
        self.predicates.push(expr);
        self.predicates.len() - 1
    }

    pub fn translate(&mut self, formula: &Scoped) -> Result<Ltl, Diagnostic> {
        let level = self.instance.level(&formula.close());
        if level < Level::Temporal {
            return Ok(self.leaf(formula, level));
        }
        if self.depth == DEEPEST {
            return Err(uncheckable(formula.expr.span, "a temporal formula that unfolds without end"));
        }
        self.depth += 1;
        let translated = self.compound(&formula.core(self.instance.model()));
        self.depth -= 1;
        translated
    }

    fn leaf(&mut self, formula: &Scoped, level: Level) -> Ltl {
        if let Some(truth) = formula.constant_truth(self.instance) {
            return Ltl::Constant(truth);
        }
        let expr = formula.close();
        let predicate = self.predicate(expr.clone());
        let on_stutter = match formula.core(self.instance.model()).expr.kind {
            Kind::StepOrStutter(..) => Some(true),
            Kind::ChangingStep(..) => Some(false),
            _ => None,
        };
        let meaning =
            if level == Level::Action { Meaning::Step { predicate, on_stutter } } else { Meaning::State(predicate) };
        Ltl::Atom(self.atom(expr, meaning), true)
    }

    fn atom(&mut self, expr: Expr, meaning: Meaning) -> AtomId {
        self.atoms.push(Atom { expr, meaning });
        self.atoms.len() - 1
    }

    fn compound(&mut self, formula: &Scoped) -> Result<Ltl, Diagnostic> {
        let parts = |all: &[Expr]| all.iter().map(|part| formula.part(part)).collect();
        match &formula.expr.kind {
            Kind::And(all) => self.junction(true, parts(all)),
            Kind::Or(all) => self.junction(false, parts(all)),
            Kind::Implies(premise, conclusion) => {
                self.junction(false, parts(&[premise.clone().negated(), conclusion.clone()]))
            }
            Kind::Bind(binder @ (Binder::Forall | Binder::Exists), bounds, body) => {
                self.junction(*binder == Binder::Forall, formula.instances(bounds, body, self.instance)?)
            }
            Kind::Op(Op::Not, operand) => Ok(self.translate(&formula.part(&operand[0]))?.negated()),
            Kind::Op(Op::Equivalent, sides) => {
                let (a, b) = (self.translate(&formula.part(&sides[0]))?, self.translate(&formula.part(&sides[1]))?);
                Ok(choice(a, b.clone(), b.negated()))
            }
            Kind::If(condition, then, otherwise) => self.arms(formula, &[(condition.clone(), then.clone())], otherwise),
            Kind::Case(arms, default) => {
                let symbols = &self.instance.model().symbols;
                let no_arm = Expr::fail(symbols, "no arm of this CASE applies", [], formula.expr.span);
                self.arms(formula, arms, default.as_ref().unwrap_or(&no_arm))
            }
            Kind::Temporal(Temporal::WeakFairness, operands) => Ok(self.fairness(formula, operands, false)),
            Kind::Temporal(Temporal::StrongFairness, operands) => Ok(self.fairness(formula, operands, true)),
            Kind::Temporal(Temporal::Unsupported(name), _) => Err(uncheckable(formula.expr.span, &format!("`{name}`"))),
            Kind::Temporal(operator, operands) => {
                let operands = operands.iter().map(|operand| self.translate(&formula.part(operand)));
                Ok(apply(*operator, operands.collect::<Result<_, _>>()?))
            }
            _ => Err(uncheckable(formula.expr.span, "a temporal formula that is used as a value")),
        }
    }

    /// Stops at a part that decides, as evaluation would: the later ones may make no sense.
    fn junction(&mut self, conjunction: bool, parts: Vec<Scoped>) -> Result<Ltl, Diagnostic> {
        let mut translated = Vec::new();
        for part in parts {
            translated.push(self.translate(&part)?);
            if translated.last() == Some(&Ltl::Constant(!conjunction)) {
                break;
            }
        }
        Ok(Ltl::junction(conjunction, translated))
    }

    fn arms(&mut self, scope: &Scoped, arms: &[(Expr, Expr)], default: &Expr) -> Result<Ltl, Diagnostic> {
        let Some(((condition, then), later)) = arms.split_first() else { return self.translate(&scope.part(default)) };
        match self.translate(&scope.part(condition))? {
            Ltl::Constant(true) => self.translate(&scope.part(then)),
            Ltl::Constant(false) => self.arms(scope, later, default),
            condition => Ok(choice(condition, self.translate(&scope.part(then))?, self.arms(scope, later, default)?)),
        }
    }

    fn fairness(&mut self, formula: &Scoped, operands: &[Expr], strong: bool) -> Ltl {
        let (action, subscript, span) = (formula.part(&operands[0]), formula.part(&operands[1]), formula.expr.span);
        let subactions = self.subactions.get_or_insert_with(|| Subactions::new(self.instance, self.next));
        let (is_every_change, is_subaction) =
            (subactions.is_every_change(&action, &subscript), subactions.contains(&action));

        let step = Expr::new(Kind::ChangingStep(operands[0].clone(), operands[1].clone()), span);
        let (can, does) = (formula.part(&Expr::new(Kind::Enabled(step.clone()), span)), formula.part(&step));
        let (can, does) = (can.close(), does.close());
        let meanings = if is_every_change {
            (Meaning::CanChange, Meaning::Changes)
        } else {
            let predicate = self.predicate(does.clone());
            (Meaning::State(self.predicate(can.clone())), Meaning::Step { predicate, on_stutter: Some(false) })
        };
        let (enabled, taken) = (self.atom(can, meanings.0), self.atom(does, meanings.1));
        let (idle, step) = (Ltl::Atom(enabled, false), Ltl::Atom(taken, true));
        let formula = if strong {
            Ltl::any([idle.always().eventually(), step.eventually().always()])
        } else {
            Ltl::any([idle, step]).eventually().always()
        };
        let name = self.name(&action);
        self.fair_actions.push(FairAction { name, span, formula: formula.clone(), enabled, taken, is_subaction });
        formula
    }

    fn name(&self, action: &Scoped) -> String {
        let model = self.instance.model();
        match Application::of(action, self.instance) {
            Some(Application { definition, arguments }) if !arguments.is_empty() => {
                let arguments: Vec<_> = arguments.iter().map(Value::to_string).collect();
                format!("{}({})", model[definition].name, arguments.join(", "))
            }
            Some(application) => model[application.definition].name.clone(),
            None => match action.expr.kind {
                Kind::Action(id, ..) => model[id].name.clone(),
                _ => crate::quote(model, action.expr.span),
            },
        }
    }
}

fn choice(condition: Ltl, then: Ltl, otherwise: Ltl) -> Ltl {
    let contrary = condition.negated();
    Ltl::any([Ltl::all([condition, then]), Ltl::all([contrary, otherwise])])
}

fn apply(operator: Temporal, mut operands: Vec<Ltl>) -> Ltl {
    let last = operands.pop().unwrap_or(TRUE);
    let first = operands.pop().unwrap_or(TRUE);
    match operator {
        Temporal::Always => last.always(),
        Temporal::Eventually => last.eventually(),
        Temporal::LeadsTo => Ltl::any([first.negated(), last.eventually()]).always(),
        Temporal::Next => Ltl::Next(last.into()),
        Temporal::Until => first.until(last),
        Temporal::WeakUntil => last.clone().release(Ltl::any([first, last])),
        Temporal::Previously => Ltl::Previous(false, last.into()),
        Temporal::Historically => Ltl::Trigger(FALSE.into(), last.into()),
        Temporal::Once => Ltl::Since(TRUE.into(), last.into()),
        Temporal::Since => Ltl::Since(first.into(), last.into()),
        Temporal::WeakSince => Ltl::Trigger(last.clone().into(), Ltl::any([first, last]).into()),
        Temporal::WeakFairness | Temporal::StrongFairness | Temporal::Unsupported(_) => {
            unreachable!("these have no formulas as operands")
        }
    }
}
